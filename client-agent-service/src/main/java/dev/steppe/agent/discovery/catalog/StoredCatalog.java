package dev.steppe.agent.discovery.catalog;

import dev.steppe.agent.workspace.store.AgentStore;
import dev.steppe.model.catalog.CatalogNode;
import dev.steppe.model.catalog.ServiceInstance;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the copy in the agent's store. It is split by the hash of IDs, so a change rewrites a thousandth of it. The bookmark
 * is written last, and applying a change twice does no harm, so the agent may die at any point.
 */
final class StoredCatalog {
    private static final String BOOKMARK = "catalog-bookmark";
    private static final String PART = "catalog-part/";
    private static final int PARTS = 1_024;

    private final AgentStore store;
    private final LocalCatalog catalog;
    private final Set<Integer> unsaved = new HashSet<>();

    /** The state of the cluster that a copy shows. */
    record Bookmark(String incarnation, long index) {
        static final Bookmark NONE = new Bookmark("", 0);
    }

    record Part(List<CatalogNode> nodes, List<ServiceInstance> instances) {}

    StoredCatalog(AgentStore store, LocalCatalog catalog) {
        this.store = store;
        this.catalog = catalog;
    }

    Bookmark load() {
        Optional<Bookmark> bookmark = store.setting(BOOKMARK, Bookmark.class);
        List<Part> parts = store.settings(PART, Part.class);
        if (bookmark.isPresent() || !parts.isEmpty()) {
            catalog.apply(
                    parts.stream().flatMap(part -> part.nodes().stream()).toList(),
                    parts.stream().flatMap(part -> part.instances().stream()).toList(),
                    List.of(),
                    List.of());
        }
        return bookmark.orElse(Bookmark.NONE);
    }

    /** What a full disk holds up is saved with a later change. The room that is left belongs to the tasks' records. */
    void save(Stream<String> changedIds, Bookmark bookmark) {
        changedIds.map(StoredCatalog::partOf).forEach(unsaved::add);
        if (unsaved.isEmpty() || store.isDiskFull()) {
            return;
        }
        Map<Integer, List<CatalogNode>> nodes = unsavedOf(catalog.nodesById());
        Map<Integer, List<ServiceInstance>> instances = unsavedOf(catalog.instancesById());
        for (int part : List.copyOf(unsaved)) {
            if (!store.saveSetting(
                    PART + part,
                    new Part(nodes.getOrDefault(part, List.of()), instances.getOrDefault(part, List.of())))) {
                return;
            }
            unsaved.remove(part);
        }
        store.saveSetting(BOOKMARK, bookmark);
    }

    private <T> Map<Integer, List<T>> unsavedOf(Map<String, T> byId) {
        return byId.entrySet().stream()
                .filter(row -> unsaved.contains(partOf(row.getKey())))
                .collect(Collectors.groupingBy(
                        row -> partOf(row.getKey()), Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    private static int partOf(String id) {
        return Math.floorMod(id.hashCode(), PARTS);
    }
}
