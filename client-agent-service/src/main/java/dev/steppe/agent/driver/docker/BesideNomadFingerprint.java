package dev.steppe.agent.driver.docker;

import dev.steppe.agent.spi.hook.NodeFingerprintHook;
import dev.steppe.model.node.Node;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/**
 * Marks a node that shares its machine with a Nomad client. That client kills every container that has Nomad's label for
 * an allocation's ID and is not its own, so {@link ContainerLabels} then leaves the label out.
 */
@Component
final class BesideNomadFingerprint implements NodeFingerprintHook {
    static final String ATTRIBUTE = "steppe.beside_nomad";

    private final boolean besideNomad;

    BesideNomadFingerprint(BesideNomadSettings settings) {
        Boolean told = settings.besideNomad();
        this.besideNomad = told != null
                ? told
                : ProcessHandle.allProcesses().map(ProcessHandle::info).anyMatch(BesideNomadFingerprint::isNomadAgent);
    }

    @Override
    public UnaryOperator<Node> fingerprint() {
        return node -> {
            if (!besideNomad) {
                return node;
            }
            Map<String, String> attributes = new TreeMap<>(node.attributes());
            attributes.put(ATTRIBUTE, "true");
            return node.withAttributes(attributes);
        };
    }

    /** The command line, unlike the program's path, can be read for another user's process too. */
    private static boolean isNomadAgent(ProcessHandle.Info process) {
        return process.commandLine()
                .filter(line -> line.matches("(?s)(\\S*/)?nomad( \\(deleted\\))? agent( .*)?"))
                .isPresent();
    }
}
