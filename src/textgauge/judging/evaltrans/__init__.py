"""EvalTrans's measures on a database of judged sentences, and the editing of it."""
