# cmake -DPAGE=FILE -DFOLDER=FOLDER -P Embed.cmake writes the definitions for assets.h, from what esbuild left in FOLDER.

file(READ ${PAGE} page)
file(READ ${FOLDER}/style.css style)
file(READ ${FOLDER}/script.js script)

file(SHA256 ${FOLDER}/script.js hash)
string(REGEX REPLACE "(..)" "\\\\x\\1" hash ${hash})

file(WRITE ${FOLDER}/assets.cpp "#include \"views/page/assets.h\"

namespace scorch::page::assets {
const std::string_view page = R\"web(${page})web\";
const std::string_view style = R\"web(${style})web\";
const std::string_view script = R\"web(${script})web\";
const std::string_view script_sha256(\"${hash}\", 32);  // NOLINT(bugprone-string-literal-with-embedded-nul)
}
")
