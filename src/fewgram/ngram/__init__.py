"""Count, smooth, mix, prune and score n-grams; read and write ARPA."""
