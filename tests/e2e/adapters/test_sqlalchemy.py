"""SQLAlchemy, SQLModel and Flask-SQLAlchemy."""

from scenarios import scenario_test

FILES = {
    "fleet.py": """
        from datetime import datetime
        from sqlalchemy import Column, DateTime, ForeignKey, Integer
        from sqlalchemy.ext.hybrid import hybrid_property
        from sqlalchemy.orm import DeclarativeBase, Mapped, declarative_base, declared_attr, mapped_column, relationship
        class Base(DeclarativeBase):
            pass
        class Stamped:
            @declared_attr
            def stamp(cls):
                return Column(Integer)
        class Ship(Stamped, Base):
            __tablename__ = "ships"
            id: Mapped[int] = mapped_column(primary_key=True)
            name: Mapped[str]
            voyages: Mapped[list["Voyage"]] = relationship(backref="ship")
            @hybrid_property
            def flag(self) -> str:
                return self.name
        class Voyage(Base):
            __tablename__ = "voyages"
            id: Mapped[int] = mapped_column(primary_key=True)
            ship_id = mapped_column(ForeignKey("ships.id"))
            left: Mapped[datetime | None]
        Legacy = declarative_base()
        class Port(Legacy):
            __tablename__ = "ports"
            id = Column(Integer, primary_key=True)
            opened = Column("opened_at", DateTime)
    """,
}
SCENARIOS = {
    "mapped_attributes": """
        from fleet import Port, Ship, Voyage
        def show(ship: Ship, voyage: Voyage, port: Port):
            ship.name.upper(), ship.flag.upper(), ship.stamp, ship.voyages[0].left.year, voyage.ship, port.opened.year
            ship.title  # invented-attribute
            ship.flag()  # kind-mismatch
            ship.voyages.all()  # invented-attribute
            ship.save()  # invented-attribute
            port.opened_at  # invented-attribute
            port.opened.upper()  # invented-attribute
        def make():
            Ship(name="n", voyages=[]), Voyage(ship=None), Port(opened=None)
            Ship(title="t")  # bad-call
            Port(1)  # bad-call
        ---
        app.show(MagicMock(), Mock(), Mock())
        with patch("APP.Ship"), patch("APP.Voyage"), patch("APP.Port"):
            app.make()
    """,
    "rows_and_scalars": """
        from sqlalchemy import func, select, text, update
        from sqlalchemy.orm import Session
        from fleet import Ship, Voyage
        def read(session: Session):
            ships = select(Ship).where(Ship.id > 1).order_by(Ship.name)
            session.execute(ships).scalars().first().name, session.scalar(ships).name
            session.execute(ships).one().Ship.name, session.execute(ships).one()[0].name
            session.execute(ships).one().name  # invented-attribute
            session.scalars(ships).one().title  # invented-attribute
            session.execute(ships).scalar_one().title  # invented-attribute
            row = session.execute(select(Ship.name, func.count().label("count"))).one()
            row.name.upper(), row.count, row._asdict()
            row.id  # invented-attribute
            session.execute(ships.add_columns(Voyage.left)).one().left  # unverified
            session.execute(text("select 1")).scalar().real  # unverified
            session.execute(update(Ship)).rowcount
        ---
        app.read(MagicMock())
    """,
    "queries": """
        from sqlalchemy.orm import Session
        from fleet import Ship, Voyage
        def read(session: Session):
            session.query(Ship).filter_by(name="n", flag="f").first().name
            session.query(Ship).filter_by(title="t")  # bad-call
            session.query(Ship).join(Voyage).filter_by(left=None)  # unverified
            session.query(Ship).all()[0].title  # invented-attribute
            session.query(Ship.name).first().upper()  # invented-attribute
            session.query(Ship).with_entities(Voyage.left).first().left  # unverified
            session.query(Ship).scalars()  # invented-attribute
        ---
        app.read(MagicMock())
    """,
    "async_sessions": """
        from sqlalchemy import select
        from sqlalchemy.ext.asyncio import AsyncSession
        from fleet import Ship
        async def read(session: AsyncSession):
            result = await session.execute(select(Ship))
            result.scalars().first().title  # invented-attribute
            (await session.scalar(select(Ship))).name
            session.query(Ship)  # invented-attribute
        ---
        asyncio.run(app.read(Mock(execute=AsyncMock(return_value=Mock()), scalar=AsyncMock())))
    """,
    "sqlmodel_tables": """
        from sqlmodel import Field, Session, SQLModel, select
        class Crew(SQLModel, table=True):
            id: int | None = Field(default=None, primary_key=True)
            name: str
        def read(session: Session):
            session.exec(select(Crew)).first().name.upper()
            session.exec(select(Crew)).first().rank  # invented-attribute
            session.exec(select(Crew)).scalars()  # invented-attribute
            session.exec(select(Crew.id, Crew.name)).first().name
        ---
        app.read(Mock())
    """,
    "flask_models": """
        from flask_sqlalchemy import SQLAlchemy
        db = SQLAlchemy()
        class Dock(db.Model):
            id = db.Column(db.Integer, primary_key=True)
            name = db.Column(db.String(40))
        def read():
            db.session.add(Dock(name="n"))
            Dock(title="t")  # bad-call
            Dock.query.filter_by(name="n").first_or_404().name.upper()
            Dock.query.filter_by(title="t")  # bad-call
            Dock.query.get(1).title  # invented-attribute
            db.session.save(Dock())  # invented-attribute
            db.commit()  # invented-attribute
        ---
        with patch("APP.db", Mock()), patch("APP.Dock", Mock()):
            app.read()
    """,
}
test_scenario, report = scenario_test(SCENARIOS, FILES)
