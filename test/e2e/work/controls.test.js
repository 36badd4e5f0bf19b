import { describe, expect, test } from 'vitest';
import { refOf } from '../../support/agent.js';
import { libraryPage, useWorkDesk } from '../../support/work-desk.js';

const MUI = `
  import { Autocomplete, Checkbox, FormControlLabel, MenuItem, Select, TextField } from '@mui/material';
  import { useState } from 'react';
  import { createRoot } from 'react-dom/client';
  const TOWNS = Array.from({ length: 60 }, (_, index) => 'Town ' + (index + 1));
  function Form() {
    const [form, setForm] = useState({ town: 'Town 2', stops: ['Town 1'], home: 'Town 3', tags: ['Town 4'], agreed: false });
    window.form = form;
    const set = (key, value) => setForm({ ...form, [key]: value });
    const items = TOWNS.map((town) => <MenuItem key={town} value={town}>{town}</MenuItem>);
    const select = (key) => ({ value: form[key], onChange: (event) => set(key, event.target.value), SelectDisplayProps: { 'aria-label': key } });
    const complete = (key) => ({ value: form[key], onChange: (_, value) => set(key, value), options: TOWNS, renderInput: (props) => <TextField {...props} label={key} /> });
    return <>
      <Select {...select('town')}>{items}</Select>
      <Select {...select('stops')} multiple>{items}</Select>
      <Autocomplete {...complete('home')} filterOptions={(all, { inputValue }) => all.filter((town) => town.includes(inputValue)).slice(0, 5)} />
      <Autocomplete {...complete('tags')} multiple />
      <FormControlLabel label="agreed" control={<Checkbox checked={form.agreed} onChange={(_, value) => set('agreed', value)} />} />
    </>;
  }
  createRoot(document.getElementById('root')).render(<Form />);`;

const { open, records, inPage } = useWorkDesk({
  flags: ['--timeout-action', '2500'],
  routes: { '/mui': libraryPage('<div id=root></div>', MUI) },
});

describe('a click', () => {
  test('checks a styled checkbox or radio button, with one change each', async () => {
    const { agent } = await open('/styled-checks.html');
    for (const target of ['#a', '#b', '#c']) await agent.call('click', { target });
    await expect.poll(() => records().sort()).toEqual(['change a true', 'change b true', 'change c true']);
  });
});

describe('choosing an option', () => {
  test('works in an ARIA list and in a select, and a wrong label is answered with the options', async () => {
    const { agent, page } = await open('/custom-select.html');
    const choose = (name, value) => agent.try('select_option', { target: refOf(page, name), values: [value] });
    for (const name of ['"Fruit"', '"Native"']) {
      expect((await choose(name, 'Pear')).text).not.toContain('Error');
      expect((await choose(name, 'Kiwi')).text).toMatch(/no such option.*Not done.*"Fig", "Pear"/s);
    }
    await expect.poll(records).toEqual(['chose Pear', 'native Pear']);
  });

  test("works in MUI's lists, and a failure leaves them closed with their old values", async () => {
    const { agent, page } = await open('/mui');
    const wanted = { town: 'Town 55', stops: ['Town 7', 'Town 40'], home: 'Town 48', tags: ['Town 9', 'Town 50'] };
    for (const [key, value] of Object.entries(wanted)) {
      const target = refOf(page, `combobox "${key}"`);
      await agent.call('select_option', { target, values: [value].flat() });
      const { text } = await agent.try('select_option', { target, values: ['Nowhere'] });
      expect(text).toMatch(/no such option.*Not done.*"Town \d+"/s);
      expect(text).not.toContain('listbox');
    }
    await agent.call('click', { target: refOf(page, 'checkbox "agreed"') });
    expect(await inPage('/mui', 'form')).toEqual({ ...wanted, agreed: true });
  });
});
