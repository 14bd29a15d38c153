"""Plain text: decoding and cleaning it, counting its tokens, and finding its terms, passages and dates."""
