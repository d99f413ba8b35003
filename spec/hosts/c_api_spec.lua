local files = require "spec.fixtures.files"
local hosts = require "spec.fixtures.hosts"

describe("a host in C", function()
  for case in hosts.run("%s", hosts.built "hosts/api"):gmatch "%S+" do
    it((case:gsub("_", " ")), function()
      local folder <close> = hosts.folder()
      assert.equal("", hosts.run("%s %s %s", hosts.built "hosts/api", case, folder.path))
    end)
  end
end)

describe("the libraries", function()
  local function exports(options, name)
    local names = {}
    for symbol in hosts.run("nm --defined-only " .. options .. " %s", hosts.built(name)):gmatch "%x+ %a (%S+)" do
      names[symbol] = true
    end
    return names
  end

  it("export what cuboid.h declares, and their entry points", function()
    local declared = { sqlite3_cuboid_init = true }
    for name in files.read("runtime/include/cuboid.h"):gmatch "\n%a[%w_ ]*[ *](cuboid_[%w_]+)%(" do
      declared[name] = true
    end
    assert.is_true(declared.cuboid_open)
    assert.same(declared, exports("--dynamic", "libcuboid.so"))
    assert.same(declared, exports("--extern-only", "libcuboid.a"))
    assert.same({ luaopen_cuboid = true }, exports("--dynamic", "cuboid.so"))
  end)

  it("have the version of the command and the rockspec", function()
    local version = files.read("runtime/include/cuboid.h"):match '#define CUBOID_VERSION "(.-)"'
    assert.equal(("cuboid %s\n"):format(version), hosts.run("%s --version", arg[-2]))
    local rockspec = {}
    assert(loadfile(("runtime/package/cuboid-%s-1.rockspec"):format(version), "t", rockspec))()
    assert.equal(version .. "-1", rockspec.version)
  end)
end)

describe("stock Lua 5.4", function()
  local function lua(arguments, ...)
    return hosts.run(hosts.ENVIRONMENT .. "LUA_CPATH_5_4=%s lua5.4 " .. arguments, hosts.built "?.so", ...)
  end

  it(
    "runs a model as the command does",
    function() assert.equal(hosts.run("%s run examples/retail/model.lua", arg[-2]), lua "examples/retail/model.lua") end
  )

  it("keeps its globals, its hook, and its messages about other modules", function()
    local script = [[
      local function state()
        local names = {}
        for name in pairs(_G) do names[#names + 1] = name end
        table.sort(names)
        return table.concat(names, " ") .. select(2, pcall(require, "absent")) .. tostring(debug.gethook())
      end
      debug.sethook(function() end, "", 1000)
      local before = state()
      local ws = require("cuboid").open()
      ws:dimension("d", {})
      local cube = ws:cube("c", { dimensions = "d", measures = "x" })
      coroutine.wrap(function() cube:load { { d = "a", x = 2 } } end)()
      cube:calc("y", "x + x")
      print(cube:get "y", before == state(), pcall(cube.get, cube, "z"))]]
    assert.matches('^4\ttrue\tfalse\t.*has no measure "z"', lua("-e %s", script))
  end)
end)
