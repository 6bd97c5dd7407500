"""Pictures: a function's graph, and the HTML report of a run or a sweep."""
