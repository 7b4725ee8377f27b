"""Corpora, tables, word lists, vocabularies and spoken form."""
