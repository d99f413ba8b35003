---The help's entries. Each file listed here returns text in this form, and spec/shell/help_spec.lua runs every example:
---
---    # page of the manual
---    cube:get(measure, where)
---      What it does.
---      > print(sales:get("revenue", {}))
local FILES = { "models", "queries", "whatif", "analysis", "datasets", "data", "workspaces", "live" }

---@class cuboid.HelpEntry
---@field name string such as "cube:get"
---@field usage string
---@field page string
---@field text string[]
---@field example string[]

---@type { [integer|string]: cuboid.HelpEntry } in order, and by name
local entries = {}

for _, file in ipairs(FILES) do
  local page, entry
  for line in require("cuboid.shell.help." .. file):gmatch "[^\n]+" do
    if line:find "^# " then
      page = line:sub(3)
    elseif line:find "^%S" then
      entry = { name = line:match "^[%w_.:]+", usage = line, page = page, text = {}, example = {} }
      entries[#entries + 1], entries[entry.name] = entry, entry
    elseif line:find "^  > " then
      table.insert(entry.example, line:sub(5))
    else
      table.insert(entry.text, line:sub(3))
    end
  end
end

return entries
