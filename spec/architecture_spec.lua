-- Holds the sources to the order of folders in docs/architecture.md.
local files = require "spec.fixtures.files"

local ALLOWED = { cuboid = true, ["cuboid.schema.check"] = true, ["cuboid.schema.numbers"] = true }

local function sources_under(folder, pattern)
  local listing <close> = assert(io.popen(("find %s -type f -name '%s'"):format(folder, pattern)))
  local found = {}
  for path in listing:lines() do
    found[path] = files.read(path)
  end
  assert(next(found), folder .. " has no sources")
  return found
end

---The place of each folder in the page's table.
local function ranks_under(root)
  local ranks, count = {}, 0
  for folder in files.read("docs/architecture.md"):gmatch("\n| `" .. root .. "/(%w+)` |") do
    count = count + 1
    ranks[folder] = count
  end
  return ranks
end

local function imports_from_below(root, pattern, import)
  local ranks, faults = ranks_under(root), {}
  for path, text in pairs(sources_under(root, pattern)) do
    local own = path:match("^" .. root .. "/(%w+)/")
    assert(not own or ranks[own], path .. " is in no folder of docs/architecture.md")
    for other in own and text:gmatch(import) or function() end do
      faults[#faults + 1] = (ranks[other] or 0) > ranks[own] and path .. " imports from " .. other or nil
    end
  end
  return faults
end

describe("the sources", function()
  it(
    "in C include only from folders above their own",
    function() assert.same({}, imports_from_below("runtime", "*.[ch]", '#include "(%w+)/')) end
  )

  it(
    "in Lua require only from folders above their own",
    function() assert.same({}, imports_from_below("lua/cuboid", "*.lua", 'require%s*%(?"cuboid%.(%w+)')) end
  )

  it("in C know Lua only in the binding and the hosts", function()
    for path, text in pairs(sources_under("runtime", "*.[ch]")) do
      assert(path:find "^runtime/bind/" or path:find "^runtime/host/" or not text:find "#include <la?u[ax]", path)
    end
  end)

  it("of the standard library use only the API, the checks of arguments and one another", function()
    for path, text in pairs(sources_under("stdlib", "*.lua")) do
      for name in text:gmatch 'require%s*%(?"([%w._]+)' do
        local is_allowed = ALLOWED[name] or name:find "^cuboid%.stdlib%."
        assert(is_allowed, path .. " requires " .. name)
      end
    end
  end)
end)
