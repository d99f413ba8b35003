local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"

local file = ledger.file

describe("a key that pandas wrote as 7.0", function()
  after_each(files.remove_all)

  local function cube_of(definition)
    local ws = cuboid.open()
    local dimension = ws:dimension("id", definition)
    return ws:cube("sales", { dimensions = "id", measures = "x" }), dimension
  end

  local function shown(cube, field)
    return (cube:query({ rows = field or "id" }):csv():gsub("^.-\n", ""):gsub("\n", " "))
  end

  it("finds the member 7, and the reverse", function()
    local cube = cube_of { members = { "7", "8.0" } }
    cube:load(file "id,x\n7.0,1\n7,2\n8,4\n")
    assert.equal("7,3 8.0,4 ", shown(cube))
  end)

  it("is its own member where a source lists both", function()
    local cube, dimension = cube_of { members = { "7", "7.0", "8" } }
    dimension:load(file "id\n8\n8.0\n")
    cube:load(file "id,x\n7.0,1\n7,2\n8.0,4\n")
    assert.equal("7,2 7.0,1 8.0,4 ", shown(cube))
  end)

  it("is refused with the spelling to use, where it is text from no file", function()
    local cube = cube_of { members = { "7" } }
    assert.error_matches(function() cube:load { { id = "7.0", x = 1 } } end, 'write it as "7"')
  end)

  it("adds no second member or attribute value to a dimension", function()
    local cube, dimension =
      cube_of { source = file "up,id,size\n1,7,3\n", levels = { "up", "id" }, attributes = "size" }
    assert.equal(1, dimension:load(file "up,id,size\n1.0,7.0,3.0\n1.0,8.0,3\n").added)
    cube:load(file "id,x\n7,1\n8,2\n")
    assert.equal("1,3,3 ", shown(cube, { "id.up", "id.size" }))
    assert.error_matches(function() dimension:load(file "up,id\n2,9\n2.0,10\n") end, ':3: .*"2.0" and "2"')
  end)

  it("finds its parent, and its row in a joined table", function()
    local tree = cube_of { source = file "id,up\n1,\n2,1.0\n3,0.0\n", key = "id", parent = "up" }
    tree:load(file "id,x\n2,5\n3,1\n")
    assert.equal("1,5 2,5 3,1 ", shown(tree))
    local join = { { file "up,name\n1,North\n", on = "up" } }
    local _, dimension = cube_of { source = file "id,up\n6,\n7,1.0\n", join = join, levels = { "name", "id" } }
    assert.equal("North", dimension:member(7).parent.key)
  end)

  it("never splits a member that facts bring", function()
    for _, texts in ipairs { { "7,1", "7.0,2" }, { "7.0,1", "7,2" } } do
      local cube = cube_of {}
      assert.error_matches(function() cube:load(file("id,x\n" .. table.concat(texts, "\n"))) end, "one number")
      cube:load(file("id,x\n" .. texts[1]))
      local later = file("id,x\n" .. texts[2])
      assert.error_matches(function() cube:load(later, { mode = "add" }) end, ':2: .*case = "merge"')
      cube:load(later, { mode = "add", case = "merge" })
      assert.equal(texts[1]:gsub(",1", ",3 "), shown(cube))
      cube:load(later, { mode = "add", case = "keep" })
      assert.equal(2, #cube:query { rows = "id" })
    end
  end)

  it("is one value of an attribute, and finds what it names in a formula", function()
    local ws = cuboid.open()
    ws:dimension("id", { source = file "id,zone\na,1.0\nb,2\nc,2.0\n", levels = "id", attributes = "zone" })
    ws:dimension("zone", { source = file "zone,code\n1,1\n2.0,2.0\n", levels = "zone", attributes = "code" })
    ws:cube("rates", { dimensions = "zone", measures = "rate" }):load(file "zone,rate\n1,10\n2,100\n")
    local cube = ws:cube("sales", { dimensions = "id", measures = "x" })
    cube:load(file "id,x\na,1\nb,2\nc,4\n")
    assert.equal("1.0,1 2,6 ", shown(cube, "id.zone"))
    for formula, expected in pairs {
      ["x * rates.rate[zone = id.zone]"] = 610,
      ["x * rates.rate[zone.code = id.zone]"] = 610,
    } do
      cube:calc("y", formula, { at = "leaves" })
      assert.equal(expected, cube:get("y", {}))
    end
    assert.error_matches(function() cube:get("x", { ["id.zone"] = 1 }) end, 'did you mean "1.0"')
  end)

  it("equals a formula's text, where facts bring the attribute", function()
    local cube = cube_of { levels = "id", attributes = "zone" }
    cube:calc("y", 'if id.zone == "1" then x', { at = "leaves" })
    cube:load(file "id,zone,x\na,1.0,3\nb,,4\n")
    assert.equal(3, cube:get("y", {}))
  end)

  it("is merged by an inferred model", function()
    local source = file("shop_id,amount\n" .. ("7,1.5\n7.0,2.5\n8,1.25\n"):rep(20))
    local _, cube = assert(load(tostring(cuboid.infer(source))))()
    assert.equal(2, #cube:query { rows = cube:fields()[1].dimension })
  end)
end)
