"""Plain versions of the kernels in native/treebank, and random trees to try them on."""

import re

from twins import lcs_table

FIELDS = (
    *("form", "lemma", "upos", "xpos", "deprel", "udeprel", "sdeprel", "feats", "misc", "raw_deps"),
    *("feats[Case]", "misc[SpaceAfter]", "feats_split", "misc_split", "ord", "children", "siblings"),
    *("depth", "edge", "dir", "no_space_after", "gloss"),
)
ATTRIBUTES = [prefix + field for prefix in ("", "p_", "l_", "r_", "c_") for field in FIELDS]


def subsequence(predicted, gold):
    start = 0
    while start < min(len(predicted), len(gold)) and predicted[start] == gold[start]:
        start += 1
    prefix, predicted, gold = gold[:start], predicted[start:], gold[start:]
    table, i, j, common = lcs_table(predicted, gold), len(predicted), len(gold), []
    while i and j:
        if predicted[i - 1] == gold[j - 1]:
            i, j = i - 1, j - 1
            common.append(gold[j])
        elif table[i - 1][j] > table[i][j - 1]:
            i -= 1
        else:
            j -= 1
    return prefix + common[::-1]


def focused(predicted, gold, focus):
    def others(tokens):
        return [token for token in tokens if not re.fullmatch(focus, token)]

    matched = []
    for anchor in subsequence(others(predicted), others(gold)):
        i, j = predicted.index(anchor), gold.index(anchor)
        matched += subsequence(predicted[:i], gold[:j])
        predicted, gold = predicted[i + 1 :], gold[j + 1 :]
    return [token for token in matched + subsequence(predicted, gold) if re.fullmatch(focus, token)]


def random_tree(random):
    size = random.randint(1, 7)
    order = random.sample(range(1, size + 1), size)
    heads = {word: random.choice([0, *order[:index]]) for index, word in enumerate(order)}
    columns = [
        ["a", "b", "_", "žluť", "10 000", "a-word-of-more-than-fifteen-bytes", "#"],
        ["a", "_"],
        ["NOUN", "_"],
        ["NN", "_"],
        ["_", "Case=Nom", "Number=Sing|Case=Acc", "Case", "Cases=x|Case=a=b", "Case=Nom|Case=Gen"],
        ["obj", "acl:relcl", "a:b:c", "_"],
        ["_", "0:root"],
        ["_", "SpaceAfter=No", "Gloss=x|SpaceAfter=Yes"],
    ]
    lines = []
    for word in range(1, size + 1):
        values = [random.choice(column) for column in columns]
        lines.append("\t".join([str(word), *values[:5], str(heads[word]), *values[5:]]))
    return "\n".join(lines) + "\n\n"


def udapi_tokens(trees, attributes):
    """The twin of the reader is the oracle itself."""
    return [
        ["_".join(node.get_attrs(attributes.split(","), undefs="None")) for node in tree.descendants]
        for tree in trees
    ]


def udapi_trees(text):
    from udapi.core.document import Document

    document = Document()
    document.from_conllu_string(text)
    return list(document.trees)
