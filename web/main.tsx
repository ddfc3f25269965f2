import "./styles/base.css";
import "./styles/layout.css";
import "./styles/panels.css";
import { render } from "preact";
import { App } from "./shell/app.js";
import { startLogin } from "./shell/login.js";
import { makeAllTextInert } from "./ui/inert.js";

makeAllTextInert();
render(<App />, document.body);
startLogin();
