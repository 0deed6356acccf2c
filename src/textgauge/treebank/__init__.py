"""Token precision, recall and F1 on treebanks, as Udapi's eval.F1."""
