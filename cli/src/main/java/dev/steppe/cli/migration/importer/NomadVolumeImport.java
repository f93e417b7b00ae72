package dev.steppe.cli.migration.importer;

import static dev.steppe.cli.migration.importer.SourceObject.text;

import dev.steppe.cli.client.ApiPath;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Copies the registrations of Nomad's CSI volumes. Their data stays where it is. */
record NomadVolumeImport(NomadImport from) {
    void copy() {
        ApiPath volumes = ApiPath.of("volumes").with("namespace", "*");
        List<JsonNode> stubs = from.listIfKnown("volumes", volumes.with("type", "csi"));
        from.copyEach("Volumes", stubs, stub -> new SourceObject(keyOf(stub, "ID"), () -> read(stub)));
        if (!stubs.isEmpty()) {
            from.run()
                    .report
                    .leaveOut(
                            "the secrets and mount flags of volumes",
                            "Nomad shows them to nobody; give them to each volume that has any with `steppe volume register`");
        }
        from.listIfKnown("host volumes", volumes.with("type", "host"))
                .forEach(stub -> from.run()
                        .report
                        .leaveOut(
                                "host " + keyOf(stub, "Name"),
                                "it is a directory of a Nomad client; offer it with an agent's --host-volume"));
    }

    private static ImportKey keyOf(JsonNode stub, String nameField) {
        return new ImportKey(ImportKind.VOLUME, text(stub, "Namespace"), text(stub, nameField));
    }

    private SourceObject.Content read(JsonNode stub) {
        ObjectNode volume = (ObjectNode) from.nomad().client().get(ApiPath.to("volume/csi/{}", stub));
        String fileSystem = text(volume.path("MountOptions"), "FSType");
        volume.retain(
                "Name",
                "PluginID",
                "ExternalID",
                "RequestedCapabilities",
                "Parameters",
                "Context",
                "Capacity",
                "RequestedCapacityMin",
                "RequestedCapacityMax",
                "RequestedTopologies",
                "Topologies");
        volume.putObject("MountOptions").put("FSType", fileSystem);
        if (text(volume, "Name").isEmpty()) {
            volume.put("Name", text(stub, "ID"));
        }
        if (volume.get("Topologies") instanceof ArrayNode topologies) {
            topologies.removeIf(it -> it.path("Segments").isEmpty()); // Nomad lists a null for each node that has none
        }
        return new SourceObject.Content(volume, List.of(ImportKey.of(ImportKind.NAMESPACE, text(stub, "Namespace"))));
    }
}
