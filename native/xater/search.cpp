#include "xater/search.hpp"

#include <utility>

namespace textgauge {
namespace {

constexpr size_t kJoinSteps = 8;  // What a join costs for each word, about.

// The same tokens at the end of both texts leave their distance as it is.
std::vector<Symbol> padded(std::vector<Symbol> tokens, size_t reference_size, size_t alphabet) {
  tokens.resize(tokens.size() + words_for(reference_size) * kWordBits - reference_size,
                static_cast<Symbol>(alphabet));
  return tokens;
}

}  // namespace

ShiftSearch::ShiftSearch(std::vector<Symbol> output, std::vector<Symbol> reference, size_t alphabet,
                         uint64_t max_steps, const Poll& poll)
    : output_size_(output.size()),
      reference_size_(reference.size()),
      reference_(padded(std::move(reference), reference_size_, alphabet)),
      table_(reference_, alphabet + 1),
      mirror_({reference_.rbegin(), reference_.rend()}, alphabet + 1),
      places_(alphabet),
      swept_(table_.words + 1),
      inserted_(table_.words + 1),
      max_steps_(max_steps),
      poll_(poll) {
  for (uint32_t j = 0; j < reference_size_; ++j) places_[reference_[j]].push_back(j);
  std::vector<size_t> used(alphabet);
  floor_ = static_cast<int>(std::max(output_size_, reference_size_));
  for (Symbol symbol : output) floor_ -= used[symbol]++ < places_[symbol].size();
  table_.tokens = padded(std::move(output), reference_size_, alphabet);
}

std::optional<int> ShiftSearch::edits() {
  fill_tables({0, 0, table_.tokens.size()});
  for (int shifts = 0;; ++shifts) {
    best_gain_ = 0;
    for (const Block& block : promising_blocks()) {
      if (block.bound < best_gain_ || !spend(1)) break;
      try_block(block);
    }
    if (!spend(0)) return std::nullopt;
    if (best_gain_ == 0) return shifts + distance_;
    const auto tokens = table_.tokens.begin();
    std::rotate(tokens + best_.first, tokens + best_.middle, tokens + best_.last);
    fill_tables(best_);
  }
}

void ShiftSearch::fill_tables(Swap changed) {
  const size_t columns = table_.tokens.size();
  mirror_.tokens.assign(table_.tokens.rbegin(), table_.tokens.rend());
  table_.fill(changed.first);
  mirror_.fill(columns - changed.last);
  spend(2 * columns * table_.words);
  distance_ = table_.column(columns)[table_.words].top;
  corridors_.clear();
}

// The distinct blocks that might gain, the highest bound first.
std::vector<ShiftSearch::Block> ShiftSearch::promising_blocks() {
  std::vector<Block> blocks;
  if (distance_ == floor_) return blocks;
  const std::vector<Symbol>& output = table_.tokens;
  std::vector<uint32_t> agreeing(reference_size_);  // From each place on, with the output from `start` on.
  std::vector<size_t> seen_at(output_size_ + 1, output_size_);
  for (size_t start = output_size_; start-- > 0 && spend(places_[output[start]].size());) {
    const bool has_next = start + 1 < output_size_;
    for (size_t j : places_[output[start]]) {
      const bool goes_on = has_next && j + 1 < reference_size_ && output[start + 1] == reference_[j + 1];
      const size_t size = agreeing[j] = goes_on ? agreeing[j + 1] + 1 : 1;
      if (j == start || std::exchange(seen_at[size], start) == start) continue;
      const int ceiling = distance_ + static_cast<int>(size);
      const int without = table_.join(table_.column(start), mirror_.column(output.size() - start - size),
                                      {0, table_.words}, ceiling - 1);
      spend(table_.words + kJoinSteps);
      if (without < ceiling) blocks.push_back({start, size, std::min(ceiling - without, distance_ - floor_)});
    }
  }
  std::sort(blocks.begin(), blocks.end(), [](const Block& a, const Block& b) {
    return a.bound != b.bound ? a.bound > b.bound : a.start != b.start ? a.start < b.start : a.size < b.size;
  });
  return blocks;
}

const ShiftSearch::Corridor& ShiftSearch::corridor(size_t block_size) {
  size_t slack = 8;  // Blocks of about the same size share a corridor.
  while (slack < 2 * block_size) slack *= 4;
  Corridor& corridor = corridors_[slack];
  std::vector<Window>& windows = corridor.windows[0];
  if (!windows.empty()) return corridor;
  const size_t columns = table_.tokens.size(), words = table_.words;
  const int limit = distance_ + static_cast<int>(slack) - 1;
  for (size_t c = 0; c <= columns; ++c) {
    const auto outside = [&](size_t w) {
      return table_.join(table_.column(c), mirror_.column(columns - c), {w, w + 1}, limit) > limit;
    };
    // The best alignment crosses every column, so both loops end. Windows never move up.
    Window window{0, words};
    while (outside(window.first)) ++window.first;
    while (window.last > (c ? windows.back().last : 0) && outside(window.last - 1)) --window.last;
    windows.push_back(window);
  }
  for (size_t c = columns; c-- > 0;) windows[c].first = std::min(windows[c].first, windows[c + 1].first);
  for (size_t c = columns + 1; c-- > 0;) {
    corridor.windows[1].push_back({words - windows[c].last, words - windows[c].first});
  }
  spend(columns * (words + 2 * kJoinSteps));
  return corridor;
}

void ShiftSearch::try_block(const Block& block) {
  const Symbol* const tokens = &table_.tokens[block.start];
  const size_t size = block.size, last_target = output_size_ - size;
  for (std::vector<size_t>& targets : targets_) targets.clear();
  for (size_t j : places_[tokens[0]]) {
    if (j + size > reference_size_) break;
    const bool goes_on =
        block.start < last_target && j + size < reference_size_ && tokens[size] == reference_[j + size];
    if (goes_on || tokens[size - 1] != reference_[j + size - 1]) continue;
    if (!std::equal(tokens, tokens + size, &reference_[j])) continue;
    const size_t target = std::min(j, last_target);
    const size_t moved = std::max(target, block.start) - std::min(target, block.start);
    const int bound = std::min(block.bound, static_cast<int>(2 * moved));
    if (bound > best_gain_ || (moved > 0 && bound >= gain_needed(swap_for(block, target)))) {
      targets_[target < block.start].push_back(target);
    }
    if (target == last_target) break;  // All later places give the same candidate.
  }
  spend(places_[tokens[0]].size() * (1 + size / 16));
  std::reverse(targets_[1].begin(), targets_[1].end());
  for (bool mirrored : {false, true}) {
    if (!targets_[mirrored].empty()) sweep(block, mirrored);
  }
}

// Goes right through the output without the block, and puts it in at each target. Left is right in the
// mirror.
void ShiftSearch::sweep(const Block& block, bool mirrored) {
  const Table &ours = mirrored ? mirror_ : table_, &theirs = mirrored ? table_ : mirror_;
  const std::vector<Window>& windows = corridor(block.size).windows[mirrored];
  const size_t columns = ours.tokens.size();
  const size_t start = mirrored ? columns - block.start - block.size : block.start;
  size_t c = start + block.size, last = windows[c].last;
  std::copy(ours.column(start) + windows[c].first, ours.column(start) + last + 1, &swept_[windows[c].first]);
  for (size_t target : targets_[mirrored]) {
    size_t steps = 0;
    for (const size_t end = mirrored ? columns - target : target + block.size; c < end; ++c) {
      // A word that enters the window is reached from above.
      for (; last < windows[c + 1].last; ++last) {
        swept_[last].bits = {};
        swept_[last + 1].top = swept_[last].top + static_cast<int>(kWordBits);
      }
      ours.advance(swept_.data(), swept_.data(), ours.tokens[c], {windows[c].first, last});
      steps += last - windows[c].first;
    }
    const Window window = windows[c];
    for (size_t k = 0; k < block.size; ++k) {
      ours.advance(k ? inserted_.data() : swept_.data(), inserted_.data(), ours.tokens[start + k], window);
    }
    const int limit = distance_ - std::max(best_gain_, 1);
    const int gain = distance_ - ours.join(inserted_.data(), theirs.column(columns - c), window, limit);
    if (const Swap swap = swap_for(block, target); gain >= best_gain_ && gain >= gain_needed(swap)) {
      best_gain_ = gain;
      best_ = swap;
    }
    if (!spend(steps + (block.size + kJoinSteps) * (window.last - window.first))) return;
  }
}

// To replace the best so far. Of two that gain the same, the greater list of tokens wins.
int ShiftSearch::gain_needed(Swap swap) const {
  if (best_gain_ == 0) return 1;
  const auto after = [this](Swap s, size_t at) {
    if (at < s.first || at >= s.last) return table_.tokens[at];
    const size_t from = at + s.middle - s.first;
    return table_.tokens[from < s.last ? from : from - (s.last - s.first)];
  };
  for (size_t at = std::min(swap.first, best_.first); at < std::max(swap.last, best_.last); ++at) {
    const Symbol ours = after(swap, at), theirs = after(best_, at);
    if (ours != theirs) return best_gain_ + (ours < theirs);
  }
  return best_gain_ + 1;
}

ShiftSearch::Swap ShiftSearch::swap_for(const Block& block, size_t target) {
  const size_t end = block.start + block.size;
  return target < block.start ? Swap{target, block.start, end} : Swap{block.start, end, target + block.size};
}

// Whether the search may go on.
bool ShiftSearch::spend(size_t steps) {
  steps_ += steps;
  if (steps_ >= next_poll_) {
    next_poll_ = steps_ + (1 << 18);
    poll_();
  }
  return steps_ <= max_steps_;
}

}  // namespace textgauge
