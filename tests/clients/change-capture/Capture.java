import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;

/** Prints what Debezium captures, from its snapshot up to the first row of the table `done`. */
public class Capture {
    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.load(new java.io.StringReader("""
            name=capture
            topic.prefix=capture
            connector.class=io.debezium.connector.mysql.MySqlConnector
            database.hostname=127.0.0.1
            database.user=reader
            database.password=secret
            database.server.id=78
            database.include.list=captured
            include.schema.changes=false
            tombstones.on.delete=false
            decimal.handling.mode=string
            errors.max.retries=0
            converter.schemas.enable=false
            offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
            schema.history.internal=io.debezium.relational.history.MemorySchemaHistory
            """));
        settings.put("database.port", System.getenv("PORT"));

        var done = new CountDownLatch(1);
        var engine = DebeziumEngine.create(Json.class).using(settings)
            .notifying((records, committer) -> records.forEach(record -> {
                // What is left out are positions and times.
                var change = record.value().replaceAll(",\"source\":.*(,\"op\":\"\\w\").*", "$1}");
                System.out.println(record.destination() + " " + record.key() + " " + change);
                if (record.destination().endsWith(".done")) done.countDown();
            }))
            .using((succeeded, message, error) -> {
                System.err.println(message);
                if (error != null) error.printStackTrace();
                Runtime.getRuntime().halt(1);
            })
            .build();
        new Thread(engine).start();
        done.await();
        Runtime.getRuntime().halt(0);
    }
}
