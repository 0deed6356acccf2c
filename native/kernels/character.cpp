#include "kernels/character.hpp"

#include <numeric>

#include "checkpoint.hpp"

namespace textgauge {
namespace {

constexpr Symbol kAscii = 0x80;
constexpr size_t kStepsPerCheck = 1 << 18;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Appends a number for each character: its UTF-8 bytes side by side.
void append_word(std::string_view word, std::vector<Symbol>& characters) {
  if (!characters.empty()) characters.push_back(' ');
  for (char byte : word) {
    if (!continues_character(byte)) characters.push_back(0);
    characters.back() = characters.back() << 8 | static_cast<uint8_t>(byte);
  }
}

}  // namespace

CharacTer::Result CharacTer::operator()(const Pair& pair, const Words& output, const Words& reference) {
  if (std::max(output.size(), reference.size()) > kMostWords)
    throw TooLong("CharacTER takes at most 5,000 words in a segment.");
  rank_words(pair, output);
  words_ = original_;
  if (!output.empty() && !reference.empty()) move_phrases();
  return count_characters(reference);
}

void CharacTer::rank_words(const Pair& pair, const Words& output) {
  Ranks& order = trial_;
  order.resize(output.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Rank a, Rank b) { return output[a] < output[b]; });
  const auto absent = static_cast<Rank>(output.size());
  Rank* const rank_of_symbol = rank_of_symbol_.filled(pair.alphabet, absent);
  spellings_.clear();
  original_.resize(output.size());
  for (Rank at : order) {
    if (spellings_.empty() || spellings_.back() != output[at]) spellings_.push_back(output[at]);
    original_[at] = rank_of_symbol[pair.output[at]] = static_cast<Rank>(spellings_.size() - 1);
  }
  blocks_ = words_for(pair.reference.size);
  Word* const masks = masks_.filled((absent + 1) * blocks_, 0);
  reference_.resize(pair.reference.size);
  for (size_t j = 0; j < reference_.size(); ++j) {
    reference_[j] = rank_of_symbol[pair.reference[j]];
    masks[reference_[j] * blocks_ + j / kWordBits] |= Word{1} << j % kWordBits;
  }
}

void CharacTer::move_phrases() {
  steps_ = 0;
  column_.reserve(blocks_);
  const auto rate_of = [this](size_t edits) { return static_cast<double>(edits) / reference_.size(); };
  size_t now = fill_columns();
  // The original keeps a running rate, whose rounding error lets it take some moves that gain nothing.
  for (double rate = rate_of(now); now > 0; now = fill_columns()) {
    const size_t edits = best_move(now, rate > rate_of(now) ? now : now - 1);
    if (best_.empty()) return;
    const double gain = rate - rate_of(edits);
    rate -= gain;
    words_.swap(best_);
  }
}

// Leaves in `best_` the best of the orders that are one move away and need at most `most` edits.
size_t CharacTer::best_move(size_t now, size_t most) {
  const size_t size = words_.size();
  best_.clear();
  // Phrases go first: a good one rules out every single word, which can save two edits at most.
  for (const bool single : {false, true}) {
    for (size_t start = 0; start < size && (!single || now <= most + 2); ++start) {
      const Word* const mask = &masks_[words_[start] * blocks_];
      size_t without = SIZE_MAX;  // The edits if this word is left out.
      spend(blocks_);
      for (size_t block = 0; block < blocks_; ++block) {
        for (Word bits = mask[block]; bits; bits &= bits - 1) {
          const size_t target = block * kWordBits + lowest_bit(bits);
          if (target == start) continue;
          const size_t longest = std::min(size - start, reference_.size() - target);
          size_t length = 1;
          while (length < longest && words_[start + length] == reference_[target + length]) ++length;
          spend(length);
          if (single != (length == 1) || now > most + 2 * length) continue;
          if (single && without == SIZE_MAX)
            without = distance(start, words_.data() + start + 1, words_.data() + size);
          if (!single || without <= most + 1) try_move(start, length, std::min(target, size - length), most);
        }
      }
    }
  }
  return most;
}

void CharacTer::try_move(size_t start, size_t length, size_t target, size_t& most) {
  trial_ = words_;
  Rank* const words = trial_.data();
  if (target < start) {
    std::rotate(words + target, words + start, words + start + length);
  } else {
    std::rotate(words + start, words + start + length, words + target + length);
  }
  const size_t shared = std::min(start, target);
  const size_t edits = distance(shared, words + shared, words + trial_.size());
  if (edits > most || (edits == most && trial_ <= best_)) return;
  most = edits;
  best_.swap(trial_);
}

size_t CharacTer::fill_columns() {
  spend(words_.size() * blocks_);
  MyersColumn* column = columns_.reserve((words_.size() + 1) * blocks_);
  std::fill_n(column, blocks_, MyersColumn{});
  for (Rank word : words_) {
    column = std::copy_n(column, blocks_, column + blocks_) - blocks_;
    advance(column, word);
  }
  return distance(words_.size(), nullptr, nullptr);
}

// The edit distance of the first `shared` of `words_`, followed by others.
size_t CharacTer::distance(size_t shared, const Rank* rest, const Rank* end) {
  spend((end - rest + 1) * blocks_);
  auto edits = static_cast<ptrdiff_t>(shared) + (end - rest);
  if (blocks_ == 1) {
    MyersColumn column = columns_[shared];
    for (; rest != end; ++rest) column.advance(masks_[*rest]);
    return edits + column.growth(reference_.size());
  }
  std::copy_n(&columns_[shared * blocks_], blocks_, column_.data());
  for (; rest != end; ++rest) advance(column_.data(), *rest);
  for (size_t block = 0; block < blocks_; ++block)
    edits += column_[block].growth(reference_.size() - block * kWordBits);
  return edits;
}

void CharacTer::advance(MyersColumn* column, Rank word) const {
  const size_t blocks = blocks_;
  const Word* const mask = &masks_[word * blocks];
  Word plus = 1, minus = 0;
  for (size_t block = 0; block < blocks; ++block) {
    const MyersColumn::Step step = column[block].advance(mask[block], plus, minus);
    plus = step.Ph >> 63;
    minus = step.Mh >> 63;
  }
}

void CharacTer::spend(size_t steps) {
  if ((steps_ + steps) / kStepsPerCheck != steps_ / kStepsPerCheck) checkpoint(kStepsPerCheck);
  if ((steps_ += steps) > kMostSteps)
    throw TooLong("CharacTER's search for moved phrases needs more than its limit of a billion steps.");
}

// Only the final order counts: a phrase of the original costs if it is found again further right.
double CharacTer::cost_of_moves() const {
  double cost = 0;
  for (size_t start = 0, length; start < original_.size(); start += length) {
    length = 1;
    if (original_[start] == words_[start]) continue;
    const auto found = std::find(words_.begin() + start + 1, words_.end(), original_[start]);
    if (found == words_.end()) continue;
    length = std::mismatch(found, words_.end(), original_.begin() + start).first - found;
    size_t characters = 0;
    for (size_t i = start; i < start + length; ++i) {
      for (char byte : spellings_[original_[i]]) characters += !continues_character(byte);
    }
    cost += static_cast<double>(characters) / length;
  }
  return cost;
}

CharacTer::Result CharacTer::count_characters(const Words& reference) {
  std::vector<Symbol>&ours = output_characters_, &theirs = reference_characters_, &others = beyond_ascii_;
  ours.clear();
  theirs.clear();
  others.clear();
  for (Rank word : words_) append_word(spellings_[word], ours);
  for (std::string_view word : reference) append_word(word, theirs);
  for (Symbol character : theirs) {
    if (character >= kAscii) others.push_back(character);
  }
  std::sort(others.begin(), others.end());
  others.erase(std::unique(others.begin(), others.end()), others.end());
  // The number after the last is for the characters that the reference lacks.
  for (std::vector<Symbol>* text : {&ours, &theirs}) {
    for (Symbol& character : *text) {
      if (character < kAscii) continue;
      const auto at = std::lower_bound(others.begin(), others.end(), character);
      const bool known = at != others.end() && *at == character;
      character = kAscii + static_cast<Symbol>((known ? at : others.end()) - others.begin());
    }
  }
  const size_t edits = edit_distance_(
      {{ours.data(), ours.size()}, {theirs.data(), theirs.size()}, kAscii + others.size() + 1});
  return {edits + cost_of_moves(), ours.size()};
}

}  // namespace textgauge
