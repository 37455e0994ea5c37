#include "framework/framework.h"

RyFramework ry_framework_read(const RyScenario *settings)
{
    gboolean is_timed = ry_scenario_count(settings, RY_ELEMENT_STAGES) > 0 ||
                        ry_scenario_count(settings, RY_ELEMENT_RECORDING) > 0;
    return (RyFramework){
        .id = is_timed ? RY_ANY_FRAMEWORK : ry_count(settings, RY_SOFTWARE_FRAMEWORK),
        .features = ry_count(settings, RY_SOFTWARE_FEATURES),
        .layer_kinds = ry_count(settings, RY_SOFTWARE_LAYER_KINDS),
        .schedules = ry_count(settings, RY_SOFTWARE_SCHEDULES),
        .recomputes = ry_count(settings, RY_SOFTWARE_RECOMPUTES),
        .dispatchers = ry_count(settings, RY_SOFTWARE_DISPATCHERS),
        .cp_exchanges = ry_count(settings, RY_SOFTWARE_CP_EXCHANGES),
        .precisions = ry_count(settings, RY_SOFTWARE_PRECISIONS),
        .graph_scopes = ry_count(settings, RY_SOFTWARE_GRAPH_SCOPES),
        .shards_experts = ry_flag(settings, RY_SOFTWARE_SHARDED_EXPERTS),
        .takes_engine_loss = ry_flag(settings, RY_SOFTWARE_TE_LOSS),
    };
}

RyFramework ry_framework_megatron_core(void)
{
    g_autoptr(RyScenario) defaults = ry_scenario_new();
    RyElement *software = ry_scenario_ensure(defaults, RY_ELEMENT_SOFTWARE, NULL);
    for (RySetting s = RY_SOFTWARE_FRAMEWORK; s <= RY_SOFTWARE_GRAPH_SCOPES; s++)
        ry_element_default_text(software, s, ry_setting_spec(s)->fallback);
    return ry_framework_read(defaults);
}
