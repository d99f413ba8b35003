---@meta _
-- Workspace files, as runtime/bind/container.c defines them.

---@class core
local core = require "cuboid.core"

---@alias core.Run string 16 bytes that name some chunks

---@class core.Container: core.Object
local Container = {}

---Opens or creates a file.
---@param engine core.Engine
---@param path string
---@param options { readonly: boolean?, timeout: number, memory: integer? }
---@return core.Container
---@return string full_path
---@return integer budget
function core.container(engine, path, options) end

---Makes an empty file that is to become a path that does not exist.
---@param engine core.Engine
---@param path string
---@param like string? a file whose permissions it takes
---@return string partial
function core.new_file_beside(engine, path, like) end

---@param engine core.Engine
---@param partial string
---@param path string
function core.publish_file(engine, partial, path) end

---@param path string
---@return integer? bytes nil unless it is a regular file
function core.file_size(path) end

---@param engine core.Engine
---@param path string
---@param size integer
---@return string? digest nil where it cannot be opened
function core.file_digest(engine, path, size) end

function Container:close() end

---@param writes boolean
---@return core.Run? root nil in a new file
function Container:begin(writes) end

---Takes back whatever was not committed.
function Container:finish() end

---@param root core.Run
---@param folds boolean whether to move the log into the file too
function Container:commit(root, folds) end

---@param bytes string
---@return core.Run
function Container:put(bytes) end

---@param run core.Run
---@return string
function Container:get(run) end

---@param run core.Run
function Container:remove(run) end

---@param frame core.Frame
---@return core.Run directory
---@return core.Frame paged
function Container:put_frame(frame) end

---@param directories core.Run[]
---@return core.Frame[]
function Container:get_frames(directories) end

---@param frame core.Frame
---@return core.Run[] runs of each column that has one
function Container:pages_of(frame) end

---@param outline core.Outline
---@param base core.Outline?
---@return core.Run? piece nil where none can lead from the base
---@return integer changes
function Container:put_outline(outline, base) end

---@param outline core.Outline
---@return core.Run? crown nil where it has none
function Container:put_crown(outline) end

---@param base core.Outline
---@param pieces core.Run[]
---@param crown core.Run? with one, the pieces are read only when they are needed
---@return core.Outline
function Container:get_outline(base, pieces, crown) end

---Gives free pages back to the system.
function Container:shrink() end

---@return integer bytes
---@return integer free
function Container:usage() end

---Has SQLite check its own structures.
---@return integer chunks
function Container:verify() end

---Raises.
---@param part string
function Container:damaged(part) end

---@class core.Outline
local Outline = {}

---@return string
function Outline:digest() end

---Goes up whenever an older member gets another parent or attribute value.
---@return integer
function Outline:moves() end

---The member that takes this one's facts at a level.
---@param level integer
---@param id integer
---@return integer
function Outline:stand_in(level, id) end

---The same members in the shape of another outline. Each list gives the number that an item had.
---@param like core.Outline
---@param from table<"levels"|"hierarchies"|"attributes", (integer|false)[]>
---@return core.Outline
function Outline:reshaped(like, from) end

---The same members, without the labels and values that none has any longer and that `mentioned` lacks.
---@param mentioned string
---@return core.Outline
function Outline:scrubbed(mentioned) end

---@class core.Frame
local Frame = {}

---@param names table<string, string|false> false drops a column
---@return core.Frame
function Frame:renamed(names) end

---@param column string of a segment's members
---@return integer least
---@return integer greatest
function Frame:range(column) end

---Cuts a segment into one for each group.
---@param engine core.Engine
---@param segment core.Frame
---@param dimensions integer
---@param column string
---@param grouping core.Grouping
---@return core.Frame[]
function core.partition(engine, segment, dimensions, column, grouping) end
