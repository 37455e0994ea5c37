#include "scenario/document.h"

#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"

typedef struct {
    const char *name;
    GError *first;
} Problems;

static void keep_first_error(void *data, xmlError *problem)
{
    Problems *problems = ((xmlParserCtxt *)data)->_private;
    if (problems->first || problem->level < XML_ERR_ERROR)
        return;
    g_autofree char *message = g_utf8_make_valid(problem->message ? problem->message : "", -1);
    const char *hint = "";
    if (problem->code == XML_ERR_ATTRIBUTE_NOT_STARTED)
        hint = "; put the value in straight quotes, as in gpus=\"8\"";
    else if (problem->code == XML_ERR_DOCUMENT_EMPTY)
        hint = "; expected an element such as <scenario version=\"1\">";
    else if (problem->code == XML_ERR_ENTITYREF_SEMICOL_MISSING || strstr(message, "EntityRef"))
        hint = "; write & as &amp;";
    ry_refuse(&problems->first, "%s:%d: malformed XML: %s%s", problems->name, MAX(problem->line, 1),
              g_strchomp(message), hint);
}

static void stop(xmlParserCtxt *parser, const char *reason)
{
    Problems *problems = parser->_private;
    if (!problems->first)
        ry_refuse(&problems->first, "%s:%d: %s", problems->name, parser->input->line, reason);
    xmlStopParser(parser);
}

static void refuse_doctype(void *parser, G_GNUC_UNUSED const xmlChar *name,
                           G_GNUC_UNUSED const xmlChar *external,
                           G_GNUC_UNUSED const xmlChar *system)
{
    stop(parser, "a DOCTYPE could pull in other files or expand without limit; remove it");
}

static void start_element(void *data, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int defaulted, const xmlChar **attributes)
{
    xmlParserCtxt *parser = data;
    if (parser->nodeNr >= RY_MAX_XML_DEPTH)
        stop(parser, "elements are nested past the limit of " G_STRINGIFY(RY_MAX_XML_DEPTH));
    else
        xmlSAX2StartElementNs(data, name, prefix, uri, namespace_count, namespaces, attribute_count,
                              defaulted, attributes);
}

/* libxml2 compares every pair of an element's attributes before it reports the element, and its
 * tree takes 30 times the bytes of a short tag. */
static gboolean check_counts(const char *name, const char *text, GError **error)
{
    guint line = 1;
    guint attributes = 0;
    guint tags = 0;
    for (const char *at = text; *at; at++) {
        line += *at == '\n';
        tags += *at == '<';
        if (tags > RY_MAX_XML_TAGS)
            return ry_refuse(error, "%s:%u: the file is past the limit of %d tags", name, line,
                             RY_MAX_XML_TAGS);
        attributes = *at == '<' ? 0 : attributes + (*at == '=' && strchr("\"' \n\t", at[1]));
        if (attributes > RY_MAX_XML_ATTRIBUTES)
            return ry_refuse(error, "%s:%u: an element is past the limit of %d attributes", name,
                             line, RY_MAX_XML_ATTRIBUTES);
    }
    return TRUE;
}

xmlDoc *ry_document_parse(const char *name, const char *text, GError **error)
{
    static gsize initialised = 0;
    if (g_once_init_enter(&initialised)) {
        xmlInitParser();
        g_once_init_leave(&initialised, 1);
    }
    /* Pasted XML often has blank lines before its declaration, which XML forbids. */
    const char *start = text + strspn(text, " \t\n");
    if (!*start) {
        ry_refuse(error, "%s:1: the file is empty; expected XML", name);
        return NULL;
    }
    if (!check_counts(name, text, error))
        return NULL;
    g_autofree char *source = g_strdup(text);
    char *declaration = source + (start - text);
    const char *end = g_str_has_prefix(declaration, "<?xml ") ? strstr(declaration, "?>") : NULL;
    for (char *at = declaration; end && at < end + 2; at++)
        *at = *at == '\n' ? '\n' : ' ';

    Problems problems = {name, NULL};
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &problems;
    parser->sax->serror = (xmlStructuredErrorFunc)keep_first_error;
    parser->sax->internalSubset = refuse_doctype;
    parser->sax->startElementNs = start_element;
    g_autoptr(xmlDoc) document = xmlCtxtReadMemory(parser, source, (int)strlen(source), NULL,
                                                   "UTF-8", XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlFreeParserCtxt(parser);
    if (problems.first)
        g_propagate_error(error, problems.first);
    else if (!document || !xmlDocGetRootElement(document))
        ry_refuse(error, "%s:1: malformed XML", name);
    else
        return g_steal_pointer(&document);
    return NULL;
}

const char *ry_document_value(const xmlAttr *attribute)
{
    const xmlNode *text = attribute->children;
    return text && text->content ? (const char *)text->content : "";
}

const char *ry_document_attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (g_ascii_strcasecmp((const char *)attribute->name, name) == 0)
            return ry_document_value(attribute);
    return NULL;
}
