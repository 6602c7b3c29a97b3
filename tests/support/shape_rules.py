"""Rules for the output of Shaper and their results, which the evaluator, Python and C++ must all give."""

X, W, REST, K = [4, 1, 6], [5, 6], [[2, 3], [7]], 4

RULES = {
    "x": [4, 1, 6],
    "[]": [],
    "x[:-1] + [w[0]]": [4, 1, 5],
    "x[1:] + w[-9:1] + x[2:1] + x[5:]": [1, 6, 5],
    "[x[-1] / 2, x[-1] // k, ceil_div(x[-1], k), (x[0] - 1) * k + 1]": [3, 1, 2, 13],
    "[-(-w[0] // k), -ceil_div(-w[0], k)]": [2, 1],
    "[min(k, w[0]), max(k, w[0]), len(x), prod(x), prod([])]": [4, 5, 3, 24, 1],
    "broadcast(x, w, [2, 1, 1, 1])": [2, 4, 5, 6],
    "reduce(x, axes, keep)": [1],
    "reduce(x, [-2, 0], true) + reduce(w, [], true)": [1, 1, 6, 1, 1],
    "rest[0] + rest[-1] + [len(rest), rest[0][1], len(axes)]": [2, 3, 7, 2, 3, 2],
    "(x if keep else [3]) + [k if keep else w[0]]": [3, 5],
}
