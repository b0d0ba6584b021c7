import java.math.BigInteger;
import java.sql.*;
import java.util.*;

/** Prints what Connector/J sees of a server. */
class Transcript {
    static final String PASSWORD = "pässword";

    static Connection connect(String user, String password, String options) throws SQLException {
        String url = "jdbc:mysql://127.0.0.1:" + System.getenv("PORT") + "/drivers?allowPublicKeyRetrieval=true&";
        return DriverManager.getConnection(url + options, user, password);
    }

    static void print(String title, ResultSet rows) throws SQLException {
        System.out.println("# " + title);
        // Some of the driver's own queries leave the order open.
        var lines = new ArrayList<String>();
        while (rows.next()) {
            var row = new StringJoiner(" | ");
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                Object value = rows.getObject(i);
                row.add(value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(value));
            }
            lines.add(row + " |");
        }
        lines.stream().sorted().forEach(System.out::println);
    }

    static void logIn(String user, String password) {
        for (String mode : List.of("DISABLED", "REQUIRED")) {
            try (var connection = connect(user, password, "sslMode=" + mode)) {
                print(user + " " + mode, connection.createStatement().executeQuery("SHOW STATUS LIKE 'Ssl_version'"));
            } catch (SQLException error) {
                System.out.println(user + " " + mode + " " + error.getErrorCode());
            }
        }
    }

    static void copyEveryType(Connection connection) throws SQLException {
        var select = connection.prepareStatement("SELECT * FROM every_type WHERE id > ? ORDER BY id");
        select.setInt(1, 0);
        print("every type", select.executeQuery());
        var rows = select.executeQuery();
        var columns = rows.getMetaData();
        int count = columns.getColumnCount();
        for (int i = 1; i <= count; i++) {
            System.out.printf("%s(%d,%d) ", columns.getColumnTypeName(i), columns.getPrecision(i), columns.getScale(i));
        }
        System.out.println("columns");
        var insert = connection.prepareStatement("INSERT INTO copied VALUES (?" + ", ?".repeat(count - 1) + ")");
        while (rows.next()) {
            for (int i = 1; i <= count; i++) {
                // The driver would send a BigInteger as a signed long.
                insert.setObject(i, rows.getObject(i) instanceof BigInteger ? rows.getBigDecimal(i) : rows.getObject(i));
            }
            insert.addBatch();
        }
        insert.executeBatch();
        print("copied", connection.createStatement().executeQuery("SELECT * FROM copied ORDER BY id"));
    }

    static void changeRows(Connection connection) throws SQLException {
        var insert = connection.prepareStatement("INSERT INTO parent (name) VALUES (?)", Statement.RETURN_GENERATED_KEYS);
        insert.setString(1, "ann");
        insert.executeUpdate();
        print("keys", insert.getGeneratedKeys());
        var call = connection.prepareCall("{call halve(?, ?)}");
        call.setInt(1, 5);
        call.registerOutParameter(2, Types.DECIMAL);
        print("call", call.executeQuery());
        System.out.println(call.getDouble(2));
    }

    static void describe(DatabaseMetaData schema) throws SQLException {
        print("tables", schema.getTables("drivers", null, "%", null));
        print("columns", schema.getColumns("drivers", null, "every_type", "%"));
        print("columns", schema.getColumns("drivers", null, "parent", "%"));
        print("primary key", schema.getPrimaryKeys("drivers", null, "child"));
        print("imported keys", schema.getImportedKeys("drivers", null, "child"));
        print("exported keys", schema.getExportedKeys("drivers", null, "parent"));
        print("indexes", schema.getIndexInfo("drivers", null, "child", false, true));
        print("procedures", schema.getProcedures("drivers", null, "%"));
        print("parameters", schema.getProcedureColumns("drivers", null, "halve", "%"));
    }

    public static void main(String[] arguments) throws SQLException {
        for (String user : List.of("sha", "native", "secure")) logIn(user, PASSWORD);
        logIn("sha", "wrong");
        var ways = List.of(
            "useInformationSchema=true&rewriteBatchedStatements=true",
            "useInformationSchema=false&useServerPrepStmts=true&useCursorFetch=true&defaultFetchSize=2");
        for (String options : ways) {
            try (var connection = connect("root", "", options)) {
                connection.setAutoCommit(false);
                copyEveryType(connection);
                changeRows(connection);
                connection.rollback();
                describe(connection.getMetaData());
            }
        }
    }
}
