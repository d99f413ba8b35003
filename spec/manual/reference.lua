-- Makes docs/reference.md from the help's entries: build/cuboid run spec/manual/reference.lua docs/reference.md
local entries = require "cuboid.shell.help.entries"

local OPENING = [[
# Reference

Every public function of the Lua module, as the REPL's `help` describes it. Each links to the page that has its rules,
and `help "cube:query"` also gives an example. `spec/manual/reference.lua` makes this page.

| Other names | |
|---|---|
| `cuboid.all` | The [selection](queries.md#selections) of everything |
| `ws.cubes`, `ws.dimensions`, `ws.scenarios`, `ws.path` | What a [workspace](workspaces.md) holds, and its file |
| A member's `key`, `label`, `parent` and so on | [Dimensions](dimensions.md#members) |
| Functions of formulas | [Formulas](formulas.md#syntax), [time and comparison](time.md) |
| Aggregates and operators | [Cubes](loading.md#cubes), [plans](plans.md#operators) |
| Dot-commands; commands and flags | [The REPL](repl.md#commands); [the command line](command.md) |
| C, Python and SQL | [Embedding](embedding.md), [Python](python.md), [Arrow](arrow.md), [SQLite](sqlite.md) |
]]

local SECTIONS = {
  { "The module", "cuboid" },
  { "Workspaces", "workspace" },
  { "Dimensions", "dimension" },
  { "Cubes", "cube" },
  { "Scenarios", "scenario" },
  { "Grids", "grid" },
}

local section_of, others = {}, { "Frames, shapes and simulations" }
for _, section in ipairs(SECTIONS) do
  section_of[section[2]] = section
end
table.insert(SECTIONS, others)

for _, entry in ipairs(entries) do
  local section = section_of[entry.name:match "^%a+"] or others
  local text = table.concat(entry.text, " "):gsub("[|*<]", "\\%0")
  section.rows = section.rows or {}
  table.insert(section.rows, ("| [`%s`](%s.md) | %s |\n"):format(entry.usage, entry.page, text))
end

local parts = { OPENING }
for _, section in ipairs(SECTIONS) do
  parts[#parts + 1] = ("\n## %s\n\n| Call | |\n|---|---|\n%s"):format(section[1], table.concat(section.rows))
end

local page, path = table.concat(parts), ...
if path then assert(io.open(path, "w")):write(page):close() end
return page
