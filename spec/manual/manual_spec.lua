-- What holds the manual together. docs_spec.lua runs its examples.
local files = require "spec.fixtures.files"

local function pages()
  local listing <close> = assert(io.popen "ls README.md docs/*.md")
  local texts = {}
  for path in listing:lines() do
    texts[path] = files.read(path):gsub("\n```.-\n```", "")
  end
  return texts
end

local function has_heading(text, anchor)
  for heading in ("\n" .. text):gmatch "\n#+ ([^\n]*)" do
    if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

describe("the manual", function()
  local texts = pages()

  it("has a reference that says what the help does", function()
    local advice = "it is out of date; run: build/cuboid run spec/manual/reference.lua docs/reference.md"
    assert(dofile "spec/manual/reference.lua" == files.read "docs/reference.md", advice)
  end)

  it("has every name of the module in its reference", function()
    for name in pairs(require "cuboid") do
      assert(texts["docs/reference.md"]:find("`cuboid%." .. name .. "%f[^%w_]"), name)
    end
  end)

  it("names every function of the C header", function()
    local text = files.read "docs/embedding.md" .. files.read "docs/arrow.md" .. files.read "docs/sandbox.md"
    for name in files.read("runtime/include/cuboid.h"):gmatch "\n%a[^(\n]-(cuboid_[%w_]+)%(" do
      assert(text:find(name .. "%f[^%w_]"), name)
    end
  end)

  it("has every page listed in the README", function()
    for path in pairs(texts) do
      assert(path == "README.md" or texts["README.md"]:find("](" .. path .. ")", 1, true), path)
    end
  end)

  it("has no link to a page or a heading that is not there", function()
    for path, text in pairs(texts) do
      for file, anchor in text:gmatch "%]%(([%w_/.]*)#?([%w_-]*)%)" do
        local target = file == "" and text or texts[(path:match "^docs/" or "") .. file]
        local is_there = target and (anchor == "" or has_heading(target, anchor))
        assert(is_there or file ~= "" and not file:find "%.md$", ("%s: %s#%s"):format(path, file, anchor))
      end
    end
  end)
end)
