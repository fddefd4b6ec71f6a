# cmake -DWEB=FOLDER -DOUTPUT=FILE -P Embed.cmake writes the definitions for assets.h.
#
# The page's modules become one, without their imports. So the names at their top level must differ, and only main.js,
# which comes last, may run code there that uses another module.

file(READ ${WEB}/page.html page)
file(READ ${WEB}/page.css style)

file(GLOB modules ${WEB}/*.js)
list(REMOVE_ITEM modules ${WEB}/main.js)
foreach(module IN LISTS modules ITEMS ${WEB}/main.js)
  file(READ ${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(APPEND script "${text}\n")
endforeach()

string(SHA256 hash "${script}")
string(REGEX REPLACE "(..)" "\\\\x\\1" hash ${hash})

file(WRITE ${OUTPUT} "#include \"views/page/assets.h\"

namespace scorch::page::assets {
const std::string_view page = R\"web(${page})web\";
const std::string_view style = R\"web(${style})web\";
const std::string_view script = R\"web(${script})web\";
const std::string_view script_sha256(\"${hash}\", 32);  // NOLINT(bugprone-string-literal-with-embedded-nul)
}
")
