---What differs between databases in the SQL that Cuboid writes. Where a dialect lacks an optional function, that work
---stays in Cuboid.
local check = require "cuboid.schema.check"
local kinds = require "cuboid.write.sql.kinds"

local M = {}

---@alias cuboid.ColumnKind
---| "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp" | "text"
---| "zoned" a timestamp that is compared in another zone than it is written in
---| "spelled" a key is what a cast to text makes of it, as for a UUID
---| "any" each value has a type of its own
---| "other"

---@class cuboid.Dialect
---@field name fun(name: string): string quotes the name of a column
---@field text fun(text: string): string quotes a value
---@field types table<string, cuboid.ColumnKind> by the name of the type, in lower case and without its size
---@field other cuboid.ColumnKind of any type that is not among those
---@field longest integer how many bytes of keys one dimension may put into a statement
---@field as_text string the strings below are patterns for `string.format`
---@field bytewise string so that no collation merges two keys
---@field wide string an integer that neither a product nor a sum overflows
---@field limit string
---@field is_iso_date string?
---@field is_untidy string? true of blank text, and of any that trimming or NFC may change; its one argument is `$`
---@field is_among string? of a key, and pairs as for `stand_in`: whether they have it; else an error, if it is untidy
---@field trimmed string? of a text and the characters to take off
---@field day string? a date as 20240131, from a value, two such bounds, and 1 if it is such an integer; or an error
---@field stand_in string? of a key, from a text of pairs in which the byte 31 ends each part
---@field element string? from the text of an array of integers, and a position in it
---@field field string? from the text of a JSON object, and a key
---@field pairs string? a table of `column1` and `column2`, from two lists
---@field list string? from a text and a separator, of the type `$`
---@field integer string? this and the next are types for such a list
---@field string string?
---@field sums_wide boolean? a sum of integers never overflows

local function quoted(mark)
  return function(text)
    if text:find "\0" then check.fail("%s cannot be sent to a database; remove its NUL", check.quote(text)) end
    return mark .. text:gsub(mark, mark .. mark) .. mark
  end
end

---@param names table<cuboid.ColumnKind, string>
---@return table<string, cuboid.ColumnKind>
local function types_of(names)
  local types = {}
  for kind, listed in pairs(names) do
    for name in listed:gmatch "[^,]+" do
      types[name] = kind
    end
  end
  return types
end

local function over(base, own) return setmetatable(own, { __index = base }) end

local STANDARD = {
  name = quoted '"',
  text = quoted "'",
  types = types_of {
    integer = "tinyint,smallint,int,integer,bigint,int2,int4,int8",
    decimal = "numeric,decimal",
    float = "double,double precision,float8",
    boolean = "bool,boolean",
    date = "date",
    timestamp = "timestamp,timestamp without time zone",
    text = "text,varchar,character varying,char,character,bpchar",
  },
  other = "other",
  longest = 250000,
  as_text = "%s",
  bytewise = "%s",
  wide = "CAST(%s AS decimal(38, 0))",
  limit = "LIMIT %d",
}

local DIALECTS = {}

DIALECTS.sqlite = over(STANDARD, {
  types = {},
  other = "any",
  longest = 20000000,
  bytewise = "+%s COLLATE BINARY", -- the plus keeps a column of integers from taking '01' for 1
  is_iso_date = "cuboid_is_date(%s)",
  is_untidy = "cuboid_is_untidy($)",
  is_among = "cuboid_is_among(%s, %s)",
  stand_in = "cuboid_stand_in(%s, %s)",
  day = "cuboid_day(%s, %d, %d, %d)",
  trimmed = "trim(%s, %s)",
})

DIALECTS.postgresql = over(STANDARD, {
  types = over(
    STANDARD.types,
    types_of { timestamp = "timestamptz,timestamp with time zone", spelled = "uuid,citext,name,enum" }
  ),
  longest = 20000000,
  as_text = "CAST(%s AS text)",
  bytewise = '%s COLLATE "C"',
  wide = "CAST(%s AS numeric)",
  sums_wide = true,
  is_iso_date = "%s ~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}'",
  is_untidy = "ascii($) NOT BETWEEN 33 AND 126 OR ascii(right($, 1)) NOT BETWEEN 33 AND 126 "
    .. "OR octet_length($) > length($)",
  trimmed = "btrim(%s, %s)",
  -- A join with a list misleads the planner into hashing the facts, on one core.
  element = "(CAST(%s AS bigint[]))[%s]",
  field = "(CAST(%s AS jsonb) ->> %s)",
})

DIALECTS.trino = over(STANDARD, {
  types = over(STANDARD.types, types_of { zoned = "timestamp with time zone", spelled = "uuid" }),
  as_text = "CAST(%s AS varchar)",
  is_iso_date = "regexp_like(%s, '^[0-9]{4}-[0-9]{2}-[0-9]{2}')",
  is_untidy = "NOT regexp_like($, '^[!-~]([ -~]*[!-~])?\\z')",
  trimmed = "trim(%s, %s)",
  pairs = "(SELECT * FROM UNNEST(%s, %s) AS pairs(column1, column2))",
  list = "CAST(split(%s, %s) AS array($))",
  integer = "bigint",
  string = "varchar",
})

---@param source cuboid.Sql
---@return cuboid.Dialect
function M.of(source)
  local given = kinds.named(source.scheme).dialect
  if type(given) == "table" then
    return setmetatable({}, { __index = function(_, key) return given[key] or STANDARD[key] end })
  end
  -- Only Cuboid's own connections to SQLite have the functions that its dialect calls.
  if given == nil or given == "sqlite" and source.scheme ~= "sqlite" then return STANDARD end
  return DIALECTS[given] or check.unknown("cuboid.sql_kind", "dialect", given, check.sorted_keys(DIALECTS))
end

return M
