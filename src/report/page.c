#include "report/page.h"

#include <stdlib.h>

/* The series colours are Okabe and Ito's, which colour-blind readers can tell apart. */
static const char theme[] =
    ":root{color-scheme:light dark;--paper:#fff;--card:#f6f7f9;--ink:#1b2430;--soft:#566170;"
    "--rule:#dde1e7;--c0:#0072b2;--c1:#d55e00;--c2:#009e73;--c3:#cc79a7;--c4:#e69f00;"
    "--c5:#56b4e9;--c6:#333;--c7:#785ef0;--c8:#8c6d31}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--paper:#12161c;--card:#1b212a;"
    "--ink:#e6eaf0;--soft:#a3adba;--rule:#323b48;--c0:#4aa3df;--c1:#f0803c;--c5:#a5d8f7;"
    "--c6:#ddd;--c8:#bd9e5a}}\n"
    ".s0{--c:var(--c0)}.s1{--c:var(--c1)}.s2{--c:var(--c2)}.s3{--c:var(--c3)}.s4{--c:var(--c4)}"
    ".s5{--c:var(--c5)}.s6{--c:var(--c6)}.s7{--c:var(--c7)}.s8{--c:var(--c8)}.s9{--c:#9aa3af}\n";

static const char layout[] =
    "*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
    "body{margin:0 auto;padding:2.5rem clamp(1rem,4vw,2.5rem);max-width:62rem;"
    "background:var(--paper);color:var(--ink);overflow-wrap:anywhere;"
    "font:16px/1.5 system-ui,-apple-system,'Segoe UI',Roboto,sans-serif}\n"
    "h1{font-size:clamp(1.5rem,4.5vw,2.2rem);line-height:1.2;margin:.2em 0 .4em}\n"
    "h2{font-size:1.35rem;margin:2.6rem 0 .5rem;padding-top:1.2rem;"
    "border-top:1px solid var(--rule)}\n"
    "h3{font-size:1rem;margin:1.8rem 0 .4rem}p{margin:.5rem 0}\n"
    ".brand{color:var(--c0);font-weight:700;font-size:.8rem;letter-spacing:.14em}\n"
    ".note,footer{color:var(--soft);font-size:.875rem}footer{margin-top:3rem}\n"
    ".verdict,.warning{margin:.8rem 0;padding:.7rem 1rem;background:var(--card);"
    "border-left:4px solid var(--c0)}.warning{border-color:var(--c4)}\n"
    ".tiles{display:grid;gap:.75rem;margin:1.4rem 0;"
    "grid-template-columns:repeat(auto-fill,minmax(max(8.5rem,22%),1fr))}\n"
    ".tiles div{padding:.7rem 1rem;background:var(--card);border-radius:8px}\n"
    ".tiles b{display:block;font-size:1.5rem}.tiles span{color:var(--soft);font-size:.85rem}\n"
    "@media screen and (max-width:30rem){th,td{padding:.3rem .35rem}table{font-size:.8rem}}\n"
    "@media print{table{font-size:.75rem}th,td{padding:.2rem "
    ".4rem}body{padding:0;font-size:10pt}html{font-size:13px}.scroll{overflow:visible}"
    "h2,h3,h2+.note,.legend{break-after:avoid}figure,tr,.scroll{break-inside:avoid}}\n";

static const char tables[] =
    ".scroll{overflow-x:auto;margin:.6rem 0;scrollbar-width:thin}\n"
    "table{border-spacing:0;font-size:.875rem;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.3rem .65rem;text-align:right;white-space:nowrap}\n"
    "thead th{color:var(--soft);font-weight:600}\n"
    "thead tr:last-child th{border-bottom:1.5px solid var(--ink)}\n"
    "th[colspan]{text-align:center;color:var(--ink)}\n"
    "tbody tr>*{border-bottom:1px solid var(--rule)}tbody th{font-weight:400}\n"
    "tr>:first-child{position:sticky;left:0;padding-left:0;background:var(--paper);"
    "text-align:left;white-space:normal}\n"
    "tr>:first-child span{display:block;width:max-content;max-width:min(38vw,20rem)}\n"
    ".edge{border-left:1px solid var(--rule)}.total td,.total th{font-weight:600}\n"
    ".total td{background:var(--card)}td small{color:var(--soft)}td b{color:var(--c0)}\n";

static const char charts[] =
    ".charts{display:grid;gap:1.4rem 2rem;margin:1rem 0;"
    "grid-template-columns:repeat(auto-fill,minmax(min(100%,17rem),1fr))}\n"
    "@media(min-width:40rem){.twins{grid-template-columns:1fr 1fr}}\n"
    "@media screen{.keyed .legend{position:sticky;top:0;padding:.4rem 0;background:var(--paper)}}\n"
    "figure{margin:0;min-width:0;max-width:34rem}svg{display:block;width:100%;overflow:visible}\n"
    "figcaption{font-weight:600;font-size:.9rem;margin-bottom:.3rem}\n"
    "svg text{fill:var(--soft);font-size:12px}svg .name{fill:var(--ink)}\n"
    ".rule{stroke:var(--rule)}.guide{stroke:var(--soft);stroke-dasharray:2 3;fill:none}\n"
    ".line{fill:none;stroke:var(--c);stroke-width:2;stroke-linejoin:round}\n"
    ".band{fill:var(--c)}.mark{fill:var(--c)}\n"
    ".clique{stroke:var(--ink);stroke-width:4;stroke-linecap:round}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:.2rem 1.2rem;margin:.6rem 0;font-size:.875rem}\n"
    ".legend svg{display:inline;width:44px;height:12px;margin-right:.4rem}\n"
    ".bars{display:grid;grid-template-columns:fit-content(45%) 1fr auto;gap:.25rem .6rem;"
    "align-items:center;font-size:.85rem;font-variant-numeric:tabular-nums}\n"
    ".bars i{display:block;height:.8rem;min-width:1px;background:var(--c);border-radius:2px}\n"
    ".bars small{text-align:right;white-space:nowrap;color:var(--soft);font-size:inherit}\n";

void dx_page_begin(dx_writer *out, const char *title)
{
    dx_put(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" "
                "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    dx_put_element(out, "title", NULL, "%s", title);
    dx_putf(out, "<style>\n%s%s%s%s</style>\n</head>\n<body>\n", theme, tables, charts, layout);
    dx_put_element(out, "div", "brand", "DENDRIX");
    dx_put_element(out, "h1", NULL, "%s", title);
}

void dx_page_end(dx_writer *out)
{
    dx_put(out, "<footer>Made by Dendrix " DX_VERSION ".</footer>\n</body>\n</html>\n");
}

void dx_put_element(dx_writer *out, const char *tag, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = dx_writer_format(out, format, arguments);
    va_end(arguments);
    if (!text)
        return;
    if (kind)
        dx_putf(out, "<%s class=\"%s\">", tag, kind);
    else
        dx_putf(out, "<%s>", tag);
    dx_put_html(out, text);
    dx_putf(out, "</%s>\n", tag);
    free(text);
}

void dx_put_headlines(dx_writer *out, const dx_headline *headlines, size_t count)
{
    dx_put(out, "<div class=\"tiles\">\n");
    for (size_t i = 0; i < count; i++) {
        dx_put(out, "<div>");
        dx_put_element(out, "b", NULL, "%s", headlines[i].value);
        dx_put_element(out, "span", NULL, "%s", headlines[i].caption);
        dx_put(out, "</div>\n");
    }
    dx_put(out, "</div>\n");
}
