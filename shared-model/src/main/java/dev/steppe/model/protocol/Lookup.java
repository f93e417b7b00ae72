package dev.steppe.model.protocol;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.catalog.ServiceSummary;
import dev.steppe.model.variable.Variable;
import java.util.List;

/**
 * {@code POST /internal/v1/node/{id}/lookup?index=&wait=}: what the templates of one task read, all from one
 * state and from the allocation's namespace. Blocks until any of it changes after {@code index}.
 */
public record Lookup(String allocationId, String task, List<Query> queries) {
    public static final int MOST_QUERIES = 10_000;

    public enum Kind {
        /** The variable at a path. */
        VARIABLE,
        /** The variables with a prefix, without their items. */
        VARIABLE_LIST,
        /** The variables at and below a path. */
        VARIABLE_TREE,
        /** A key of the key-value store. */
        KEY,
        /** The keys below a folder, which is named without its last slash. */
        KEY_TREE,
        /** A variable that may stand in for a key. Unlike {@link #VARIABLE}, it is empty if the task may not read it. */
        KEY_VARIABLE,
        /** The instances of a service. */
        SERVICE,
        /** The node with a name, and its instances. With no name, the task's own. */
        NODE,
        /** Every node, or those of the datacenter that is named. */
        NODE_LIST,
        DATACENTERS,
        /** Every service. */
        SERVICE_LIST
    }

    /**
     * @param consul whether a query for services is by Consul's functions, which also look beyond the task's namespace
     * @param datacenter the one that the template names. Only a real Consul needs it, since a scheduler answers for them all.
     */
    public record Query(Kind kind, String name, boolean consul, String datacenter) {
        public Query(Kind kind, String name, boolean consul) {
            this(kind, name, consul, "");
        }

        public Query(Kind kind, String name) {
            this(kind, name, false);
        }

        public boolean readsKeys() {
            return kind == Kind.KEY || kind == Kind.KEY_TREE;
        }
    }

    /** Only the list that the query asks for has anything in it. */
    public record Answer(
            List<Variable> variables,
            List<ServiceInstance> instances,
            List<ServiceSummary> services,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<CatalogNode> nodes,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> datacenters,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<KeyValuePair> keys) {
        public static final Answer EMPTY = new Answer(List.of(), List.of(), List.of());

        public Answer(List<Variable> variables, List<ServiceInstance> instances, List<ServiceSummary> services) {
            this(variables, instances, services, List.of(), List.of());
        }

        public Answer(
                List<Variable> variables,
                List<ServiceInstance> instances,
                List<ServiceSummary> services,
                List<CatalogNode> nodes,
                List<String> datacenters) {
            this(variables, instances, services, nodes, datacenters, List.of());
        }

        public static Answer ofKeys(List<KeyValuePair> keys) {
            return new Answer(List.of(), List.of(), List.of(), List.of(), List.of(), keys);
        }
    }

    /** The answers, in the order of the queries. Indexes compare only within one incarnation of the cluster. */
    public record Reply(long index, List<Answer> answers, String incarnation) {
        public Reply(long index, List<Answer> answers) {
            this(index, answers, "");
        }
    }
}
