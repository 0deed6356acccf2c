#!/usr/bin/env bash
# Fits both recipes of `gauge` on WMT15's direct assessment: recipes/gauge.sh WMT15_DASEG
set -euo pipefail
data=$(cd "$1" && pwd)
target=$(cd "$(dirname "$0")/../src/textgauge/metrics/neural" && pwd)

fit() {
  # From the data's folder, so that the file records no path.
  (cd "$data" && textgauge tune 'newstest2015.mt-system.{pair}' -r 'newstest2015.reference.{pair}' \
    -s 'newstest2015.source.{pair}' --human 'newstest2015.human.{pair}' -l cs-en,de-en,fi-en,ru-en \
    -o "$target/gauge-$1.json" "${@:2}")
}

fit english \
  -m bertscore:model=roberta-large:name=bertscore \
  -m similarity:log_odds=true:name=similarity \
  -m entailment:premise=reference:measure=no-contradiction:log_odds=true:name=no-contradiction \
  -m perplexity:model=openai-community/gpt2:start_token=true:measure=loss:name=loss \
  -m character

# No input has a tokenizer for words, which would suit some scripts only.
fit multilingual \
  -m bertscore:model=bert-base-multilingual-cased:name=bertscore \
  -m bertscore:model=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2:layer=12:name=paraphrase
