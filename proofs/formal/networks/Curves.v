(** The rule for a function of one variable: [near_curve].

    Its gadget is a broken line plus some polynomials of clamped arguments. With exact squares,
    that is a polynomial between any two knots. On each such piece, Coq bounds its distance from
    the function, and its slope, by which the argument's own error is passed on. *)

From Coq Require Import QArith Qreals Reals List Lra Lia Bool Program.Tactics.
From Lemmaformer Require Import Fractions Calculus LinearForms Expressions Programs Enclosures.
From Lemmaformer Require Import TaylorModels Proxies Ranges Execution Parts ChebyshevSums.
Import ListNotations.
Open Scope R_scope.
#[local] Obligation Tactic := cbv beta zeta.

(** * Hinges *)

(** A neuron that holds max (rise (u - knot), 0), and its weight in the gadget. *)
Record hinge := Hinge { hinge_neuron : positive; rise : Q; knot : Q; hinge_weight : Q }.

Definition is_hinge (D : wiring) (u : form) (m : positive) (a k : Q) : bool :=
  reads D m (add (scale a u) (constant (qmul (- a) k))).

Lemma is_hinge_value D v u m a k : rectifies D v -> is_hinge D u m a k = true ->
  v m = Rmax (Q2R a * (value v u - Q2R k)) 0.
Proof. intros [One V] ->%V. to_reals. rewrite One. f_equal. lra. Qed.

Definition hinges_form (l : list hinge) : form :=
  fold_right (fun h => add (scale (hinge_weight h) (alone (hinge_neuron h)))) [] l.

Definition hinge_range (s : span) (h : hinge) : positive * span :=
  (hinge_neuron h, Span 0 (qmax 0
    (qmul (rise h) ((if Qle_bool 0 (rise h) then high s else low s) - knot h)))).

(** The line m u + c. *)
Record line := Line { gradient : Q; intercept : Q }.
Definition on_line (l : line) (u : R) : R := Q2R (gradient l) * u + Q2R (intercept l).

Definition bent_at (l : line) (k w : Q) : line :=
  Line (qadd (gradient l) w) (qsub (intercept l) (w * k)).
Definition bend (h : hinge) : Q := qmul (hinge_weight h) (qabs (rise h)).

(** The broken line is its leftmost piece, plus a bend at each knot. *)
Definition leftmost (c : Q) (l : list hinge) : line :=
  fold_right (fun h a => if Qle_bool 0 (rise h) then a
    else bent_at a (knot h) (- bend h)) (Line 0 c) l.

Definition bends (l : list hinge) (u : R) : R :=
  fold_right (fun h s => Q2R (bend h) * Rmax (u - Q2R (knot h)) 0 + s) 0 l.

Lemma hinges_value D v u c s l : rectifies D v -> within s (value v u) ->
  forallb (fun h => is_hinge D u (hinge_neuron h) (rise h) (knot h)) l = true ->
  Q2R c + value v (hinges_form l) = on_line (leftmost c l) (value v u) + bends l (value v u) /\
  respects v (map (hinge_range s) l).
Proof.
  intros V S. unfold hinges_form, leftmost, bends, on_line.
  induction l as [|h l IH]; cbn [forallb fold_right map].
  { intros _. split; [simpl; to_reals; lra|constructor]. }
  intros [H%(is_hinge_value _ _ _ _ _ _ V) [Sum Rest]%IH]%andb_prop. clear IH.
  split; [|constructor; [|exact Rest]]; unfold within, hinge_range, bend in *;
    cbn [fst snd low high];
    destruct (Qle_bool 0 (rise h)) eqn:E; cbn [bent_at gradient intercept]; to_reals; rewrite H.
  - replace (Rmax (_ * _) 0) with (Q2R (rise h) * Rmax (value v u - Q2R (knot h)) 0)
      by (clear - E; by_cases; nra).
    rewrite Rabs_right; lra.
  - replace (Rmax (_ * _) 0)
      with (Q2R (rise h) * (value v u - Q2R (knot h) - Rmax (value v u - Q2R (knot h)) 0))
      by (clear - E; by_cases; nra).
    rewrite Rabs_left; lra.
  - clear - E S. by_cases; nra.
  - clear - E S. by_cases; nra.
Qed.

(** * Polynomials of a clamped argument *)

(** Two hinges of one rise clamp the argument to [between], which is then mapped to [-1, 1].
    The weights are those of 1, of that x, and of the squares. *)
Record series := Series {
  left_neuron : positive; right_neuron : positive; series_rise : Q; between : span;
  series_squares : list square; series_weights : list Q }.

Definition stretch (s : span) : Q := Qred (2 * / (high s - low s)).

Definition to_unit (s : span) (u : R) : R :=
  Q2R (stretch s) * (Rmax (u - Q2R (low s)) 0 - Rmax (u - Q2R (high s)) 0) - 1.

Definition series_element (D : wiring) (u : form) (s : series) : option element :=
  let x := add (scale (qmul (stretch (between s)) (/ series_rise s))
                  (subtract (alone (left_neuron s)) (alone (right_neuron s)))) (constant (-1)) in
  if negb (Qle_bool (series_rise s) 0) && negb (Qle_bool (high (between s)) (low (between s)))
     && is_hinge D u (left_neuron s) (series_rise s) (low (between s))
     && is_hinge D u (right_neuron s) (series_rise s) (high (between s))
  then option_map (mixture (series_weights s))
         (with_squares D (series_squares s) [Element (constant 1) [1%Q] 0; Element x [0; 1]%Q 0])
  else None.

Lemma stretch_value s : Q2R (low s) < Q2R (high s) ->
  0 < Q2R (stretch s) /\ Q2R (stretch s) * (Q2R (high s) - Q2R (low s)) = 2.
Proof.
  intros H. unfold stretch. to_reals. split; [|field; lra].
  apply Rmult_lt_0_compat, Rinv_0_lt_compat; lra.
Qed.

Lemma series_tracks D v u s e : rectifies D v -> series_element D u s = Some e ->
  tracks v (to_unit (between s) (value v u)) e /\ respects v (squares_ranges (series_squares s)).
Proof.
  intros V. unfold series_element. destruct andb eqn:E; [|discriminate].
  destruct with_squares as [all|] eqn:W; [|discriminate]. intros [= <-].
  apply andb_prop in E as [[[A O]%andb_prop L%(is_hinge_value _ _ _ _ _ _ V)]%andb_prop
    R%(is_hinge_value _ _ _ _ _ _ V)].
  to_reals. destruct (stretch_value _ O) as [P S].
  apply (sum_noise D v (to_unit (between s) (value v u)) V) in W as [All Ranges].
  - split; [now apply mixture_tracks|exact Ranges].
  - unfold to_unit. clear - P S O. by_cases; nra.
  - assert (M : forall y, Rmax (Q2R (series_rise s) * y) 0 = Q2R (series_rise s) * Rmax y 0)
      by (intros y; clear - A; by_cases; nra).
    constructor; [|constructor; [|constructor]]; unfold tracks, close;
      cbn [element_form polynomial noise horner];
      to_reals; rewrite (proj1 V); [lra|]. rewrite L, R, !M. unfold to_unit.
    match goal with |- _ <= ?d <= _ => replace d with 0 by (field; lra) end. lra.
Qed.

(** The exact polynomials, each with the interval to which its argument is clamped. *)
Definition curved := list (span * list Q).

Definition curved_value (l : curved) (u : R) : R :=
  fold_right (fun p s => horner (snd p) (to_unit (fst p) u) + s) 0 l.

Fixpoint all_series (D : wiring) (u : form) (l : list series) : option (form * curved * Q) :=
  match l with
  | [] => Some ([], [], 0%Q)
  | s :: rest =>
      match series_element D u s, all_series D u rest with
      | Some e, Some (f, c, err) =>
        Some (add (element_form e) f, (between s, polynomial e) :: c, qadd (noise e) err)
      | _, _ => None
      end
  end.

Lemma all_series_close D v u l : rectifies D v -> forall d, all_series D u l = Some d ->
  close (value v (fst (fst d))) (curved_value (snd (fst d)) (value v u)) (Q2R (snd d)) /\
  respects v (flat_map (fun s => squares_ranges (series_squares s)) l).
Proof.
  intros V. unfold close. induction l as [|s l IH]; intros d; cbn [all_series flat_map].
  { intros [= <-]. split; [simpl; to_reals; lra|constructor]. }
  destruct series_element as [e|] eqn:E; [|discriminate].
  destruct all_series as [[[f c] err]|]; [|discriminate].
  intros H. replace d with (add (element_form e) f, (between s, polynomial e) :: c,
    qadd (noise e) err) by congruence.
  destruct (IH _ eq_refl) as [C Rest], (series_tracks _ _ _ _ _ V E) as [T Own].
  split; [|now apply Forall_app]. unfold tracks, close, curved_value in *.
  cbn [fst snd fold_right] in *. to_reals. lra.
Qed.

(** * One piece *)

Definition line_program (l : line) : program :=
  if is_zero (gradient l) then PNum (intercept l)
    else PAdd (PMul (PNum (gradient l)) (PVar 0)) (PNum (intercept l)).

Lemma line_result l u : result [u] (line_program l) = on_line l u.
Proof.
  unfold line_program, on_line. destruct is_zero eqn:E; cbn [result nth]; to_reals; rewrite ?E; lra.
Qed.

(** A clamp is a line on a piece that holds neither of its ends inside. *)
Definition clamp_on (piece s : span) : option line :=
  if Qle_bool (high s) (low s) then None
  else if Qle_bool (high piece) (low s) then Some (Line 0 (-1))
  else if Qle_bool (high s) (low piece) then Some (Line 0 1)
  else if subset piece s then Some (Line (stretch s) (qsub (-1) (stretch s * low s))) else None.

Lemma clamp_on_line piece s l u : clamp_on piece s = Some l -> within piece u ->
  to_unit s u = on_line l u.
Proof.
  unfold clamp_on, subset, within, to_unit, on_line.
  destruct (Qle_bool (high s) (low s)) eqn:O; [discriminate|].
  apply not_at_most in O. destruct (stretch_value _ O) as [_ S].
  destruct (Qle_bool (high piece) _) eqn:A in |- *;
    [|destruct (Qle_bool (high s) _) eqn:C; [|destruct andb eqn:I; [|discriminate]]];
    intros E U; apply (f_equal (fun o => match o with Some a => a | None => l end)) in E;
      rewrite <- E; clear E;
    cbn [gradient intercept]; to_reals.
  - rewrite !Rmax_right; lra.
  - rewrite !Rmax_left; lra.
  - rewrite Rmax_left, Rmax_right; lra.
Qed.

(** The gadget on a piece, and its derivative. *)
Fixpoint piece_programs (piece : span) (l : line) (c : curved) : option (program * program) :=
  match c with
  | [] => Some (line_program l, PNum (gradient l))
  | (s, p) :: rest =>
      match clamp_on piece s, piece_programs piece l rest with
      | Some x, Some (g, slope) =>
          Some (PAdd (PPolynomial p (line_program x)) g,
                PAdd (PPolynomial (if is_zero (gradient x) then []
                  else poly_plus (gradient x) (derivative p) [])
                        (line_program x)) slope)
      | _, _ => None
      end
  end.

Lemma line_derivative l u :
  derivable_pt_lim (fun u => result [u] (line_program l)) u (Q2R (gradient l)).
Proof.
  apply (derivable_pt_lim_ext (fun u => Q2R (gradient l) * u + Q2R (intercept l)));
    [intros; now rewrite line_result|].
  replace (Q2R (gradient l)) with (Q2R (gradient l) * 1 + 0) at 1 by lra.
  apply (derivable_pt_lim_plus (fun u => Q2R (gradient l) * u) (fun _ => Q2R (intercept l)));
    [|apply derivable_pt_lim_const].
  apply (derivable_pt_lim_scal (fun u => u)), derivable_pt_lim_id.
Qed.

Lemma piece_programs_result piece l c u : forall d, piece_programs piece l c = Some d ->
  within piece u ->
  result [u] (fst d) = on_line l u + curved_value c u /\
  derivable_pt_lim (fun u => result [u] (fst d)) u (result [u] (snd d)).
Proof.
  induction c as [|[s p] c IH]; intros d; cbn [piece_programs].
  { intros [= <-] _. cbn [fst snd].
    split; [rewrite line_result; simpl; lra|apply line_derivative]. }
  destruct clamp_on as [x|] eqn:C; [|discriminate].
  destruct piece_programs as [[g slope]|]; [|discriminate].
  intros [= <-] U. destruct (IH _ eq_refl U) as [G Slope]. unfold curved_value in *.
  cbn [fst snd result fold_right] in *.
  split; [rewrite G, line_result, (clamp_on_line _ _ _ _ C U); lra|].
  apply (derivable_pt_lim_plus (fun u => horner p (result [u] (line_program x))) _ _ _ _ )
    with (2 := Slope).
  replace (horner (if is_zero _ then _ else _) _)
    with (horner (derivative p) (result [u] (line_program x)) * Q2R (gradient x)).
  - apply (derivable_pt_lim_comp (fun u => result [u] (line_program x)) (horner p));
      [apply line_derivative|apply horner_derivative].
  - destruct is_zero eqn:E; to_reals; rewrite ?horner_plus, ?E; simpl; lra.
Qed.

(** What is said of a gadget, and how hard Coq is to look. *)
Record promise := Promise {
  distance_bound : Q; slope_bound : Q; bits : positive; degree : nat;
  proxies : list proxy; proxy_error : Q }.

Section Pieces.
  Variables (said : promise) (f : program) (range : span) (c : curved).
  Notation E := (distance_bound said).
  Notation L := (slope_bound said).
  Hypothesis Serve : proxies_serve (bits said) f (proxies said) (proxy_error said) = true.

  Definition follows_on (a b : R) (g : R -> R) : Prop :=
    (forall u, a <= u <= b -> within range u -> close (g u) (result [u] f) (Q2R E)) /\
    (forall u w, a <= u -> u <= w -> w <= b -> close (g w) (g u) (Q2R L * (w - u))).

  Definition check_piece (piece : span) (l : line) : bool :=
    match piece_programs piece l c with
    | Some (g, slope) =>
        let met := meet piece range in
        small (bits said) (Nat.min (degree said) 5) 60 slope (Span (- L) L) piece &&
        if Qle_bool (low met) (high met)
        then is_within (bits said) f (proxies said) (proxy_error said) (degree said) g E met
        else true
    | None => false
    end.

  Lemma check_piece_follows a b l g : check_piece (Span a b) l = true ->
    (forall u, Q2R a <= u <= Q2R b -> g u = on_line l u + curved_value c u) ->
    follows_on (Q2R a) (Q2R b) g.
  Proof.
    unfold check_piece. destruct piece_programs as [[p slope]|] eqn:P; [|discriminate].
    intros [S C]%andb_prop G.
    pose proof (fun u => piece_programs_result _ _ _ u _ P) as Result. cbn [fst snd] in Result.
    assert (Same : forall u, Q2R a <= u <= Q2R b -> g u = result [u] p)
      by (intros u U; now rewrite G, (proj1 (Result u U))).
    split.
    - intros u U R. pose proof (within_meet (Span a b) _ _ U R) as M.
      destruct Qle_bool eqn:O in C; [|apply not_at_most in O; unfold within in M; lra].
      rewrite (Same u U). exact (is_within_result _ _ _ _ _ _ _ _ _ Serve C M).
    - intros u w U [O| ->] W; [|unfold close; lra]. rewrite !Same by lra.
      destruct (MVT_cor2 (fun u => result [u] p) (fun u => result [u] slope) u w O) as (z & M & Z).
      { intros z Z. apply Result. unfold within; cbn [low high]. lra. }
      apply (small_within _ _ _ _ z) in S; [|unfold within; cbn [low high]; lra].
      revert S. unfold within, close. cbn [low high]. rewrite M. to_reals. nra.
  Qed.

  Lemma follows_joined a m b g : follows_on a m g -> follows_on m b g -> follows_on a b g.
  Proof.
    intros [C1 S1] [C2 S2]. split; [intros u U; destruct (Rle_dec u m); [apply C1|apply C2]; lra|].
    intros u w U O W. destruct (Rle_dec w m); [apply S1; lra|].
    destruct (Rle_dec m u); [apply S2; lra|].
    generalize (S1 u m) (S2 m w). unfold close. lra.
  Qed.

  (** * All pieces, from left to right *)

  Fixpoint check_pieces (a b : Q) (l : line) (hinges : list hinge) : bool :=
    match hinges with
    | [] => check_piece (Span a b) l
    | h :: rest =>
        if Qle_bool a (knot h) && check_piece (Span a (knot h)) l
        then check_pieces (knot h) b (bent_at l (knot h) (bend h)) rest else false
    end.

  Lemma check_pieces_follow b g hinges : forall a l, check_pieces a b l hinges = true ->
    (forall u, u <= Q2R a -> bends hinges u = 0) /\
    ((forall u, Q2R a <= u -> g u = on_line l u + bends hinges u + curved_value c u) ->
    follows_on (Q2R a) (Q2R b) g).
  Proof.
    unfold bends. induction hinges as [|h rest IH]; intros a l; cbn [check_pieces fold_right].
    { intros C. split; [trivial|]. intros G. apply (check_piece_follows _ _ _ _ C). intros u U.
      rewrite G; lra. }
    destruct andb eqn:H; [|discriminate]. apply andb_prop in H as [O%at_most C].
    intros [Left Later]%IH.
    split; [intros u U; rewrite Left, Rmax_right; lra|]. intros G.
    apply follows_joined with (Q2R (knot h)).
    - apply (check_piece_follows _ _ _ _ C). intros u U. rewrite G, Left, Rmax_right; lra.
    - apply Later. intros u U. rewrite G, Rmax_left by lra. unfold on_line.
      cbn [bent_at gradient intercept]. to_reals. lra.
  Qed.
End Pieces.

Definition curve_check said (a : estimate * span) e outer c hinges (sums :
  option (form * curved * Q)) : bool :=
  match translate [target (fst a)] e, sums with
  | Some f, Some d =>
      proxies_serve (bits said) f (proxies said) (proxy_error said) &&
      check_pieces said f (snd a) (snd (fst d)) (low outer) (high outer) (leftmost c hinges) hinges
  | _, _ => false
  end.

Definition or_no_sums (o : option (form * curved * Q)) := match o with Some d => d | None =>
  ([], [], 0%Q) end.

(** e is a function of a's target. The hinges are sorted by their knots, which lie in [outer]. *)
Program Definition near_curve B D (said : promise) (e : expr) (outer : span) (c :
  Q) (hinges : list hinge)
    (l : list series) (a : bounded B D) : near B D :=
  let sums := all_series D (form_of a) l in
  Fact (estimated (add (constant c) (add (hinges_form hinges) (fst (fst (or_no_sums sums))))) e
          (qadd (distance_bound said + snd (or_no_sums sums)) (slope_bound said * error_of a))
          (map (hinge_range (reach a)) hinges ++ flat_map (fun s =>
            squares_ranges (series_squares s)) l))
    (passed a && subset (reach a) outer && Qle_bool 0 (slope_bound said)
     && forallb (fun h => is_hinge D (form_of a) (hinge_neuron h) (rise h) (knot h)) hinges
     && curve_check said (data a) e outer c hinges sums) _.
Next Obligation.
  intros B D said e outer c hinges l a
    [[[[P O]%andb_prop L%at_most]%andb_prop H]%andb_prop C]%andb_prop X v t V T.
  destruct (sound a P X v t V T) as [Close Range]. apply (activity_rectifies _ _ _ _ t) in V.
  unfold curve_check in C. destruct translate as [f|] eqn:F; [|discriminate].
  destruct all_series as [d|] eqn:S; [|discriminate]. open_estimate. cbn [or_no_sums].
  apply andb_prop in C as [Serve C].
  rewrite <- (translate_result _ X t t _ _ _ F). cbn [map]. set (y := eval _ _ _ _ _) in *.
  pose proof (within_widen _ _ _ _ Range Close) as Reach.
  destruct (hinges_value _ _ _ c _ _ V Reach H) as [Hinges R1],
    (all_series_close _ _ _ _ V _ S) as [Sums R2].
  split; [apply close_rounded|now apply Forall_app]. set (u := value (v t) (form_of a)) in *.
  apply (check_pieces_follow _ _ _ _ Serve _
    (fun u => on_line (leftmost c hinges) u + bends hinges u + curved_value (snd (fst d)) u)) in C
      as [_ C].
  destruct (C (fun _ _ => eq_refl)) as [Distance Slope].
  assert (Y : within outer y).
  { apply (within_subset _ _ _ O), (within_widen _ _ _ _ Range). unfold close in *. lra. }
  apply (within_subset _ _ _ O) in Reach. specialize (Distance y Y Range). rewrite Q2R_whole in L.
  unfold close, within in *. to_reals. rewrite (proj1 V). clear C R1 R2 Range. clearbody u y.
  destruct (Rle_dec u y); [specialize (Slope u y ltac:(lra) ltac:(lra) ltac:(lra))
                          |specialize (Slope y u ltac:(lra) ltac:(lra) ltac:(lra))]; nra.
Qed.
