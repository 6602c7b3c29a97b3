"""What the spec files of `esgen singleop` and `esgen torch` share: their documents and their shape rules."""
