"""What is known of an operator: its prototype, its data types and its rule. Needs no jinja2."""
