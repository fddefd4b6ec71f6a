// The program of docs/tutorial.md. It counts the distinct visitors in a web server's log, far more slowly than it
// could.
#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <unordered_set>
#include <vector>

using Lines = std::vector<std::string>;

Lines make_log(int line_count) {
  std::mt19937 random(1);
  Lines log;
  for (int line = 0; line < line_count; ++line) {
    log.push_back("user" + std::to_string(10'000 + random() % 4000) + " GET /index.html");
  }
  return log;
}

std::string visitor_of(const std::string& line) {
  return line.substr(0, line.find(' '));
}

bool is_new(const std::string& visitor, Lines& seen) {
  if (std::find(seen.begin(), seen.end(), visitor) != seen.end()) return false;
  seen.push_back(visitor);
  return true;
}

bool is_new(const std::string& visitor, std::unordered_set<std::string>& seen) {
  return seen.insert(visitor).second;
}

int count_visitors(const Lines& log) {
  Lines seen;
  int count = 0;
  for (const std::string& line : log) {
    if (is_new(visitor_of(line), seen)) ++count;
  }
  return count;
}

int main() {
  std::printf("%d visitors\n", count_visitors(make_log(200'000)));
  return 0;
}
