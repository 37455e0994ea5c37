/* Reads a fabric given cable by cable as its builder would. */
#pragma once

#include "import/importer.h"
#include "topology/topology.h"

/* Notes its rails, tiers, oversubscription and missing uplinks. */
void ry_audit_note(RyImport *import, const RyTopology *topology);

/* If it is leaves and spines with nothing out of place, puts tiers in place of the scenario's
 * switches and cables. */
void ry_audit_simplify(RyImport *import, const RyTopology *topology);
