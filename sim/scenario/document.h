/* Parses XML safely: no entities, no DTD, no network, and no message printed by libxml2. */
#pragma once

#include <glib.h>
#include <libxml/tree.h>

/* `text` is UTF-8, whatever it declares. The document has a root. Errors give `name` and a line. */
xmlDoc *ry_document_parse(const char *name, const char *text, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* The attribute's text, which the document owns. The name's case is ignored. NULL if absent. */
const char *ry_document_attribute(const xmlNode *node, const char *name);
const char *ry_document_value(const xmlAttr *attribute);
