// What a session's handle stands for.
#pragma once

#include "bindings/c/ports.h"

namespace halops::c {

struct Opened {
    Opened(Session made, std::optional<Model> model, NetworkOptions options, Shapes shapes)
        : session(std::move(made)), model(std::move(model)), options(std::move(options)), shapes(std::move(shapes)) {
        for (const auto* list : {&session.inputs(), &session.outputs()}) {
            for (const Declaration& one : *list) {
                const bool is_known = one.shape && std::count(one.shape->begin(), one.shape->end(), -1) == 0;
                ports.add(one, is_known ? Graph::Value{one.type, *one.shape}.bytes() : 0);
            }
        }
        ports.finish(session.inputs().size(), 0);
        const Metadata& own = session.metadata();
        for (const auto& [key, value] : own.properties) {
            keys.push_back(key.c_str());
            values.push_back(value.c_str());
        }
        metadata = {sizeof metadata,    own.producer.c_str(),    own.graph_name.c_str(),
                    own.domain.c_str(), own.description.c_str(), own.version,
                    keys.data(),        values.data(),           keys.size()};
    }

    Session session;
    // What it was made from, for checking and tuning. The model holds the weights, so it is here only on request.
    std::optional<Model> model;
    NetworkOptions options;
    Shapes shapes;

    Ports ports;
    std::vector<const char*> keys, values;
    halops_metadata metadata{};
};

using Sessions = Handles<halops_session, const Opened>;

}  // namespace halops::c
