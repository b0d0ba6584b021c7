-- The test sends this in latin1.
CREATE TABLE café (crème VARCHAR(9) DEFAULT 'brûlée' COMMENT 'sucré', goût ENUM('salé', 'épicé'));
INSERT INTO café (goût) VALUES ('épicé');
CREATE TABLE thé SELECT * FROM café;
CREATE TABLE passé (a INT);
DROP TABLE passé;
CREATE VIEW menu AS SELECT crème, 'à la carte' AS où FROM café;
-- MySQL would garble an accent in a routine's name, even for its own replicas.
CREATE PROCEDURE taste() SELECT 'déjà';
CREATE TRIGGER réchauffé BEFORE INSERT ON café FOR EACH ROW SET NEW.crème = 'fraîche';
