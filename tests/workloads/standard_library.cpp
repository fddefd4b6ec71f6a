// Work for a compiler rather than a program to run: templates take it through deep and varied stacks.
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>

int main(int count, char** arguments) {
  std::map<std::string, std::vector<int>> places;
  for (int index = 0; index < count; ++index) {
    places[arguments[index]].push_back(index);
  }
  std::ostringstream text;
  for (auto& entry : places) {
    std::sort(entry.second.rbegin(), entry.second.rend());
    text << entry.first << entry.second.front();
  }
  return text.str().empty() ? 1 : 0;
}
