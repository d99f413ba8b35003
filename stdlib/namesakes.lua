---Names that tell apart members that share a key or a label.

local M = {}

---A heading's key or label, with those of its ancestors.
---@param heading { key: string, label: string, member: cuboid.Member? }
---@param part "key"|"label"
---@return string
local function qualified(heading, part)
  local text, above = heading[part], heading.member and heading.member.parent
  while above do
    text, above = above[part] .. " / " .. text, above.parent
  end
  return text
end

---Names for the headings of one field. Namesakes are told apart by their paths.
---@param rows { [integer]: table }[]
---@param field integer
---@param part "key"|"label"
---@return fun(heading: table): string
function M.namer(rows, field, part)
  local id_of, shared = {}, {}
  for _, row in ipairs(rows) do
    local text, id = row[field][part], row[field].id
    if id and id ~= (id_of[text] or id) then shared[text] = true end
    id_of[text] = id_of[text] or id
  end
  return function(heading)
    local text = shared[heading[part]] and qualified(heading, part) or heading[part]
    return text == "" and "(blank)" or text
  end
end

return M
