"""Neural language models: small networks over words, and pretrained ones over subwords."""
