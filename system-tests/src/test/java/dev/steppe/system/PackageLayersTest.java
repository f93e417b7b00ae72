package dev.steppe.system;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import com.tngtech.archunit.lang.CompositeArchRule;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.util.ArrayList;
import java.util.List;

/** The groups of packages in docs/architecture.md. Each line names a group, and then the groups that it may use. */
@AnalyzeClasses(packages = "dev.steppe", importOptions = ImportOption.DoNotIncludeTests.class)
class PackageLayersTest {
    @ArchTest
    static final ArchRule theSchedulersGroups = layers("dev.steppe.scheduler", """
            store:
            scheduling:  store
            api:         store
            replication: store api
            evaluation:  store scheduling api
            workload:    store scheduling api
            fleet:       store scheduling api workload
            security:    store api
            discovery:   store api
            autoscaling: store scheduling api workload
            federation:  store scheduling api replication workload
            insight:     store scheduling api evaluation workload fleet security autoscaling
            migration:   store api replication
            restore:     store replication fleet insight
            """);

    @ArchTest
    static final ArchRule theSchedulersStore = layers("dev.steppe.scheduler.store", """
            table:
            journal:
            encryption:
            schema:  table
            state:   table schema
            writer:  table schema state journal
            watcher: table schema state writer
            """);

    @ArchTest
    static final ArchRule theAgentsGroups = layers("dev.steppe.agent", """
            workspace:
            spi:     workspace
            driver:  workspace spi
            node:    workspace spi
            runtime: workspace spi node
            discovery: workspace spi node runtime
            hooks:   workspace spi node runtime discovery
            api:     workspace spi node runtime
            consul:  workspace spi node runtime discovery hooks
            """);

    /** Also holds that every package below {@code root} is in a group, and that a group uses only earlier ones. */
    private static ArchRule layers(String root, String table) {
        LayeredArchitecture layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
        List<String> packages = new ArrayList<>(List.of(root));
        for (String line : table.lines().toList()) {
            List<String> words = List.of(line.split("[: ]+"));
            String group = words.getFirst();
            String[] mayUse = words.stream().skip(1).toArray(String[]::new);
            layers = layers.layer(group).definedBy(root + "." + group + "..");
            layers = mayUse.length == 0
                    ? layers.whereLayer(group).mayNotAccessAnyLayer()
                    : layers.whereLayer(group).mayOnlyAccessLayers(mayUse);
            packages.add(root + "." + group + "..");
        }
        return CompositeArchRule.of(layers)
                .and(classes()
                        .that()
                        .resideInAPackage(root + "..")
                        .should()
                        .resideInAnyPackage(packages.toArray(String[]::new)));
    }
}
