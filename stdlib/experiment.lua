---Changes some inputs of a cube, reads one cell, and takes the changes back.
local check = require "cuboid.schema.check"

local M = {}

---@class cuboid.Cell
---@field cube any
---@field measure string
---@field where table

---@class cuboid.Varied: cuboid.Cell
---@field write "scale"|"set" the method that changes it

local CELL = { cube = "any", measure = "string", where = "table" }

---@param options table with the fields of a cell
---@param owner string
---@return cuboid.Cell
function M.cell(options, owner)
  local cube = options.cube
  if type(cube) ~= "table" or type(cube.try) ~= "function" then
    check.fail('%s needs a "cube", such as ws.cubes.sales or scenario.cubes.sales, not %s', owner, check.quote(cube))
  end
  if not options.measure then check.fail('%s needs the name of a "measure"', owner) end
  return { cube = cube, measure = options.measure, where = options.where or {} }
end

---@param options table with `scale` or `set`
---@param output cuboid.Cell whose cube is the default
---@param owner string
---@return cuboid.Varied
function M.input(options, output, owner)
  if (options.scale == nil) == (options.set == nil) then
    check.fail('%s needs either "scale" or "set", as in scale = { measure = "price", where = {} }', owner)
  end
  local write = options.scale and "scale" or "set"
  owner = ('"%s" of %s'):format(write, owner)
  local given = check.options(options[write], CELL, owner)
  local cell = M.cell({ cube = given.cube or output.cube, measure = given.measure, where = given.where }, owner)
  return { cube = cell.cube, measure = cell.measure, where = cell.where, write = write }
end

---@param output cuboid.Cell
---@param inputs cuboid.Varied[]
---@param amounts number[] a factor or a value for each input, applied in order
---@return number? value nil for an empty cell
function M.run(output, inputs, amounts)
  local function apply(i)
    local input = inputs[i]
    if not input then return output.cube:get(output.measure, output.where) end
    local function write_and_go_on()
      input.cube[input.write](input.cube, input.measure, input.where, amounts[i])
      return apply(i + 1)
    end
    if i > 1 and input.cube == inputs[i - 1].cube then return write_and_go_on() end
    return input.cube:try(write_and_go_on)
  end
  return (apply(1))
end

return M
