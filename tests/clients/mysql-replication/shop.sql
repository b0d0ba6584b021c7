-- Tables with cascades and triggers, and a procedure for several sessions to change them with.
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, balance DECIMAL(12, 2) NOT NULL DEFAULT 0,
  changed TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6), UNIQUE (name));
CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer INT NOT NULL, token CHAR(36),
  FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE parcels (id INT AUTO_INCREMENT PRIMARY KEY, of_order INT, weight DOUBLE,
  FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE SET NULL);
CREATE TABLE audit (what VARCHAR(9), customer INT, at DATETIME(6));
CREATE TRIGGER tokens BEFORE INSERT ON orders FOR EACH ROW SET NEW.token = UUID();
CREATE TRIGGER ordered AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES ('order', NEW.customer, SYSDATE(6));
CREATE TRIGGER gone AFTER DELETE ON customers FOR EACH ROW INSERT INTO audit VALUES ('gone', OLD.id, SYSDATE(6));
DELIMITER //
CREATE PROCEDURE trade(steps INT) BEGIN
  WHILE steps > 0 DO BEGIN
    DECLARE who INT DEFAULT FLOOR(RAND() * 30);
    DECLARE EXIT HANDLER FOR 1062, 1213 ROLLBACK;
    SET steps = steps - 1;
    START TRANSACTION;
    INSERT INTO customers (id, name) VALUES (who, LEFT(MD5(RAND()), 20)) ON DUPLICATE KEY UPDATE balance = balance + 0.01;
    INSERT INTO orders (customer) VALUES (who), (who);
    INSERT INTO parcels (of_order, weight) VALUES (LAST_INSERT_ID(), RAND());
    SAVEPOINT halfway;
    CASE steps % 7
      WHEN 0 THEN DELETE FROM customers WHERE id = who;
      WHEN 1 THEN UPDATE customers SET id = (who + 7) % 40 WHERE id = who;
      WHEN 2 THEN REPLACE INTO customers (id, name) VALUES (who, CONCAT('again ', who));
      WHEN 3 THEN DELETE FROM customers WHERE id = who; ROLLBACK TO halfway;
      WHEN 4 THEN DELETE FROM audit WHERE customer = who LIMIT 2;
      WHEN 5 THEN UPDATE customers c JOIN orders o ON o.customer = c.id SET balance = balance - 1, token = NULL WHERE c.id = who;
      ELSE ROLLBACK;
    END CASE;
    COMMIT;
  END; END WHILE;
END//
