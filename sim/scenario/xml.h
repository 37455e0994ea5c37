/* Reads scenario, topology, workload, GPU and profile files into a scenario. Other tools' files go
 * to the scenario's RyFileReader, if it has one. */
#pragma once

#include "scenario/bundle.h"
#include "scenario/scenario.h"

/* Reads a bundled name or a file. A topology or a workload replaces the one that was there; the
 * rest is laid over it. `origin`, which may be NULL, says who asked. */
gboolean ry_xml_load(RyScenario *scenario, RyBundleKind kind, const char *name, const char *origin,
                     GError **error);

/* The same for text in memory. `name` is for messages, and references are relative to it. */
gboolean ry_xml_read(RyScenario *scenario, RyBundleKind kind, const char *name, const char *text,
                     GError **error);

/* The grammar, which the schema is also written from. */
gboolean ry_xml_may_be_root(RyElementKind kind);
gboolean ry_xml_takes_reference(RyElementKind kind);
gboolean ry_xml_belongs_in(RyElementKind child, RyElementKind parent);
