package dev.steppe.model.protocol.migration;

import dev.steppe.model.job.JobKey;
import dev.steppe.model.json.Json;
import java.util.Locale;

/** Names an object of an import. The namespace is empty for a kind that has none. */
public record ImportKey(ImportKind kind, String namespace, String name) {
    public static ImportKey of(ImportKind kind, String name) {
        return new ImportKey(kind, "", name);
    }

    public static ImportKey of(JobKey job) {
        return new ImportKey(ImportKind.JOB, job.namespace(), job.id());
    }

    /** Undoes {@link #id}. */
    public static ImportKey parse(String id) {
        String[] parts = id.split("/", 3);
        return new ImportKey(ImportKind.valueOf(parts[0].toUpperCase(Locale.ROOT)), parts[1], parts[2]);
    }

    /** Unique, since no namespace has a slash. */
    public String id() {
        return Json.name(kind) + "/" + namespace + "/" + name;
    }

    @Override
    public String toString() {
        return kind.label()
                + (name.isEmpty() ? "" : " \"" + name + "\"")
                + (namespace.isEmpty() || namespace.equals(JobKey.DEFAULT_NAMESPACE) ? "" : " in " + namespace);
    }
}
