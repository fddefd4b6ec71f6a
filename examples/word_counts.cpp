// The program that scripts/demo profiles: it makes up a text, then counts and ranks its words in ways that cost
// different amounts, so that the report has something to show.
#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace demo {

using Words = std::vector<std::string>;
using Ranking = std::vector<std::pair<std::string, int>>;

[[gnu::noinline]] std::string make_text(std::mt19937& random, int word_count) {
  std::geometric_distribution<int> letter(0.3);
  std::uniform_int_distribution<int> length(2, 7);
  std::string text;
  for (int word = 0; word < word_count; ++word) {
    for (int left = length(random); left > 0; --left) {
      text += static_cast<char>('a' + letter(random) % 26);
    }
    text += ' ';
  }
  return text;
}

[[gnu::noinline]] Words split_words(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> word;) {
    words.push_back(word);
  }
  return words;
}

[[gnu::noinline]] Ranking count_with_tree(const Words& words) {
  std::map<std::string, int> counts;
  for (const std::string& word : words) {
    ++counts[word];
  }
  return {counts.begin(), counts.end()};
}

[[gnu::noinline]] Ranking count_with_hash(const Words& words) {
  std::unordered_map<std::string, int> counts;
  for (const std::string& word : words) {
    ++counts[word];
  }
  return {counts.begin(), counts.end()};
}

[[gnu::noinline]] std::string most_frequent(Ranking ranking) {
  std::sort(ranking.begin(), ranking.end(), [](const auto& left, const auto& right) {
    return left.second != right.second ? left.second > right.second : left.first < right.first;
  });
  return ranking.front().first;
}

}  // namespace demo

int main() {
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < 8; ++round) {
    const demo::Words words = demo::split_words(demo::make_text(random, 300'000));
    if (demo::most_frequent(demo::count_with_tree(words)) != demo::most_frequent(demo::count_with_hash(words)))
      return 1;
  }
  std::puts("The tree and the hash table agree.");
  return 0;
}
