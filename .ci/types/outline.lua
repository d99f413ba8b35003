---@meta _
-- Members, as runtime/bind defines them. Ids and codes count from 0; levels, hierarchies and attributes from 1.

---@alias core.Name string|number|(string|number)[] one part, or a path

---The members of a dimension. It never changes.
---@class core.Outline: core.Object
---@operator len: integer
local Outline = {}

---Makes an outline with the table's members too.
---@param rows core.Table
---@return core.Outline
---@return integer rows
function Outline:load(rows) end

---Makes an outline with a virtual member, which has the last id.
---@param key string
---@return core.Outline
function Outline:with_virtual(key) end

---Whether its members have signs.
---@return boolean
function Outline:signed() end

---Every key and label, once.
---@return string[]
function Outline:names() end

---For each name at that level, the member that a load gives its facts to.
---@param names string[]
---@param level integer
---@param grain integer
---@return (integer|false)[]
function Outline:place(names, level, grain) end

---@return integer first counted from 1970
---@return integer count
function Outline:days() end

---Describes a member.
---@param id integer
---@return string key
---@return string label
---@return integer level
---@return integer? parent
---@return number sign
function Outline:member(id) end

---Lists a member's children in its own hierarchy.
---@param id integer
---@return integer[]
function Outline:children(id) end

---A period's dates, or nothing if it has none.
---@param id integer
---@return string? first
---@return string? last
---@return integer? days
function Outline:period(id) end

---A member's value of an attribute.
---@param attribute integer
---@param id integer
---@return string
function Outline:attribute(attribute, id) end

---The value of an attribute that a code stands for.
---@param attribute integer
---@param code integer
---@return string
function Outline:value(attribute, code) end

---Finds the one member of that name, or raises.
---@param name core.Name
---@param level integer?
---@return integer id
function Outline:find(name, level) end

---Whether any member has that name.
---@param name core.Name
---@param level integer?
---@return boolean
function Outline:has(name, level) end

---Finds every member of that name.
---@param name core.Name
---@param level integer?
---@return integer[] ids
function Outline:find_all(name, level) end

---Finds a value of an attribute, or raises.
---@param attribute integer
---@param value string|number
---@return integer code
function Outline:find_value(attribute, value) end

---Selects these members, and not what is under them.
---@param ids integer[]
---@return core.Selection
function Outline:exactly(ids) end

---Selects the members that have one of these as their key or their label.
---@param texts string[]
---@return core.Selection
function Outline:named(texts) end

---Selects every member.
---@return core.Selection
function Outline:everything() end

---Selects these members and what is under them.
---@param ids integer[]
---@param level integer?
---@return core.Selection
function Outline:under(ids, level) end

---Selects a range, which may be open at either end.
---@param from integer?
---@param to integer?
---@param level integer?
---@return core.Selection
function Outline:between(from, to, level) end

---Selects the leaves of a cube with that grain.
---@param grain integer
---@return core.Selection
function Outline:leaves(grain) end

---The members that count under an ancestor at that depth, or that are one.
---@param depth integer? 0 for the roots; with none, the dimension's total
---@return core.Selection
function Outline:counted_at(depth) end

---The nearest common ancestor, if there is one.
---@param selection core.Selection
---@return integer? id
function Outline:top(selection) end

---Selects a level's members, except the virtual ones.
---@param level integer
---@return core.Selection
function Outline:at_level(level) end

---Groups the members by their ancestors at a level.
---@param level integer
---@return core.Grouping
function Outline:by_level(level) end

---Groups the members by their ancestors at a depth.
---@param hierarchy integer
---@param depth integer? with none, each member is alone
---@return core.Grouping
function Outline:by_depth(hierarchy, depth) end

---Gathers the members that have one weight in `top`; one of them stands for the rest.
---@param top integer? with none, the dimension's total
---@return core.Grouping
function Outline:by_weight(top) end

---Groups the members by their values of an attribute.
---@param attribute integer
---@return core.Grouping
function Outline:by_attribute(attribute) end

---A set of ids.
---@class core.Selection: core.Object
---@operator len: integer
---@operator bor(core.Selection): core.Selection
---@operator band(core.Selection): core.Selection
---@operator sub(core.Selection): core.Selection
local Selection = {}

---Whether it holds the id.
---@param id integer
---@return boolean
function Selection:has(id) end

---16 bytes that only equal selections share.
---@return string
function Selection:fingerprint() end

---Makes a frame with a row for each id.
---@param column string
---@return core.Frame
function Selection:frame(column) end

---Puts each member in a group. The groups' codes rank them.
---@class core.Grouping: core.Object
---@operator len: integer
local Grouping = {}

---Selects the members of these groups.
---@param codes integer[]
---@return core.Selection
function Grouping:members(codes) end

---Lists the groups that the members are in, in order.
---@param selection core.Selection
---@return integer[] ids
function Grouping:groups(selection) end

---Groups by both at once.
---@param other core.Grouping
---@return core.Grouping
function Grouping:with(other) end

---Selects the codes of the groups that the members are in.
---@param selection core.Selection
---@return core.Selection
function Grouping:codes(selection) end

---The id that stands for a member's group.
---@param member integer
---@return integer id
function Grouping:group_of(member) end

---Whether the selection is made of whole groups.
---@param selection core.Selection
---@return boolean
function Grouping:respects(selection) end

---Whether it groups the members of an older grouping as that did.
---@param older core.Grouping
---@return boolean
function Grouping:agrees(older) end
