-- Steps away from the queries of random models. What is shown must still be the plain evaluator's records.
local cuboid = require "cuboid"
local dice_from = require("spec.random.dice").new
local difference = require "spec.random.difference"
local files = require "spec.fixtures.files"
local models = require "spec.random.model"
local seeds = require "spec.random.seeds"
local source = require "spec.random.source"

local function evaluate(ws, lua)
  local chunk = assert(load(source.PRELUDE .. "local ws = ... return " .. lua, "=model"))
  return chunk(ws)
end

local function agrees(answer, grid, doing)
  local problem = difference.first(answer, grid:records())
  assert(not problem, ("%s\n%s"):format(doing, problem))
end

local function check_pages(answer, grid, doing)
  local size, records = #grid // 3 + 1, {}
  local page = grid:page(1, size)
  while page do
    table.move(page:records(), 1, #page, #records + 1, records)
    page = #records < #grid and page:page()
  end
  local any_order = setmetatable({ freedom = "order" }, { __index = answer })
  local problem = difference.first(any_order, records)
  assert(not problem, ("pages of %s\n%s"):format(doing, problem))
end

---Stored measures do not look beyond their cell, so a row must read the same once it is the only one.
local function check_slice(grid, row, target, doing)
  local can_slice, sliced = pcall(grid.slice, grid, target)
  -- A formula may read a cube that is too coarse for the member.
  if not can_slice then return assert.matches("cannot tell", sliced) end
  local before, after = grid:layout(), sliced:layout { members = true }
  local _, member = next(target)
  for at, position in ipairs(after.rows) do
    if position[1].member == member then
      for m, measure in ipairs(before.measures) do
        local expected, given = before.values[m][row], after.values[m][at]
        local is_same = expected == given
          or expected and given and math.abs(expected - given) <= 1e-9 * math.abs(expected)
        assert(
          is_same or grid.cube.measure_named[measure.name].formula,
          ("%s\n%s of %s"):format(doing, measure.name, member)
        )
      end
      return
    end
  end
  error(("%s\nlost %s"):format(doing, member))
end

local function check_steps(dice, ws, question, counts)
  local grid, doing = evaluate(ws, question.lua), question.lua
  local request, layout = grid:request(), grid:layout { members = true }
  if #grid == 0 or question.answer.freedom then return end
  check_pages(question.answer, grid, doing)
  local row = dice:between(1, #layout.rows)
  local member = (layout.rows[row][1] or {}).member
  if not (member and request) or request.scenarios then return end
  local target = { [layout.row_fields[1].name] = member }
  doing = ("%s at %s"):format(doing, table.concat(member.path, "/"))
  local is_plain, script = pcall(grid.script, grid)
  assert(is_plain or script:find "a function cannot", script)
  if is_plain then agrees(question.answer, evaluate(ws, script), "the script of " .. doing) end
  -- A filtered tree starts at the nearest common ancestor of its leaves, which may lie below the member.
  local is_filtered_tree = layout.row_fields[1].is_tree and request.where
  if #layout.row_fields == 1 and #layout.column_fields == 0 and not request.empty and not is_filtered_tree then
    check_slice(grid, row, target, doing)
    counts.sliced = counts.sliced + 1
  end
  local can_drill, drilled = pcall(grid.drill, grid, target)
  assert(can_drill or drilled:find "nothing below" or drilled:find "cannot tell", ("%s\n%s"):format(doing, drilled))
  if can_drill and not request.order then
    agrees(question.answer, drilled:up(), "down and up from " .. doing)
    counts.drilled = counts.drilled + 1
  end
end

describe("navigation on random models", function()
  teardown(files.remove_all)

  it("keeps to the plain evaluator's answers", function()
    local counts = { sliced = 0, drilled = 0 }
    local first, last = seeds(16)
    for seed = first, last do
      local ws, dice = cuboid.open(), dice_from(seed)
      for _, step in ipairs(models.new(seed).steps) do
        if not step.questions then evaluate(ws, step.lua) end
        for _, question in ipairs(step.questions or {}) do
          local is_sound, problem =
            pcall(question.method == "query" and check_steps or type, dice, ws, question, counts)
          assert(is_sound, ("seed %d: %s"):format(seed, problem))
        end
      end
    end
    assert.is_true(counts.sliced > 0 and counts.drilled > 0)
  end)
end)
