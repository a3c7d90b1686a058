"""The kinds of thing that tools do, each with the verbs by which a request asks for it."""

OPERATIONS = {
    "read": ("read", "load", "open", "import", "list"),
    "fetch": ("fetch", "download", "get", "retrieve", "look up", "search", "query", "find"),
    "parse": ("parse", "extract", "decode", "transcribe", "unpack"),
    "validate": ("validate", "check", "verify", "test", "audit"),
    "clean": ("clean", "tidy", "deduplicate", "normalise", "fix", "redact"),
    "filter": ("filter", "select", "keep", "exclude", "narrow"),
    "transform": ("transform", "convert", "reshape", "translate", "map", "resize", "compress"),
    "join": ("join", "merge", "combine", "match", "enrich"),
    "aggregate": ("aggregate", "sum", "total", "group", "count", "summarise"),
    "compute": ("compute", "calculate", "estimate", "forecast", "solve", "measure"),
    "rank": ("rank", "sort", "order", "prioritise", "score"),
    "classify": ("classify", "label", "categorise", "tag", "detect"),
    "render": ("render", "plot", "draw", "chart", "format", "draft"),
    "write": ("write", "save", "store", "export", "upload", "create"),
    "send": ("send", "notify", "email", "post", "alert", "publish"),
    "update": ("update", "change", "edit", "set", "modify", "delete"),
}
