(** Bounds on programs, by the Interval library: [halved] for a range, and [small] for a
    function of one variable that must stay near 0.

    Interval's floats here are pairs of Coq's own integers. Its machine floats are faster,
    but would bring some sixty axioms. *)

From Interval Require Import Xreal Basic Interval Float_full Taylor_model Specific_ops Specific_stdz.
From Coq Require Import QArith Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Fractions AlgebraSound Programs.
Import ListNotations.
Open Scope R_scope.

Module F := SpecificFloat StdZRadix2.
Module I := FloatIntervalFull F.
Module J := IntervalExt I.
Module Taylor := TM I.

Notation has a x := (contains (I.convert a) (Xreal x)).

(** * Between fractions and Interval's intervals *)

Definition fraction_of (x : F.type) : option Q :=
  match F.toF x with
  | Basic.Fnan => None
  | Basic.Fzero => Some 0%Q
  | Basic.Float negative m e =>
      let z := if negative then Zneg m else Zpos m in
      Some match e with
           | Z0 => z # 1 | Zpos p => z * Z.pow_pos 2 p # 1 | Zneg p => Qred ((z # 1) / (Z.pow_pos 2 p # 1))
           end
  end.

Lemma fraction_of_value x q : fraction_of x = Some q -> F.toX x = Xreal (Q2R q).
Proof.
  unfold fraction_of, F.toX. destruct (F.toF x) as [| |s m e]; intros E; [discriminate|..].
  - injection E as <-. now to_reals.
  - apply (f_equal (fun o => match o with Some a => a | None => q end)) in E. rewrite <- E.
    destruct e; cbv beta iota zeta; unfold Qdiv; now to_reals.
Qed.

Definition encloses (s : option span) (x : R) : Prop :=
  match s with Some s => within s x | None => True end.

Definition both (f : span -> span -> option span) (a b : option span) : option span :=
  match a, b with Some s, Some t => f s t | _, _ => None end.

Definition span_of (a : I.type) : option span :=
  match a with
  | Float.Ibnd l u =>
      match fraction_of l, fraction_of u with Some a, Some b => Some (Span a b) | _, _ => None end
  | Float.Inan => None
  end.

Lemma span_of_encloses a x : has a x -> encloses (span_of a) x.
Proof.
  destruct a as [|l u]; [trivial|]. cbn [span_of I.convert].
  destruct (fraction_of l) eqn:L; [|now simpl]. destruct (fraction_of u) eqn:U; [|now simpl].
  apply fraction_of_value in L, U. destruct andb; [|simpl; lra].
  change I.F.toX with F.toX. now rewrite L, U.
Qed.

Section AtOnePrecision.
  Variable bits : positive.
  Let precision := F.PtoP bits.

  Definition around (q : Q) : I.type :=
    I.div precision (I.fromZ precision (Qnum q)) (I.fromZ precision (Zpos (Qden q))).

  Lemma around_has q : has (around q) (Q2R q).
  Proof. apply J.div_correct; apply I.fromZ_correct. Qed.

  Definition interval_of (s : span) : I.type := I.join (around (low s)) (around (high s)).

  Lemma interval_of_has s x : within s x -> has (interval_of s) x.
  Proof. apply J.join_correct; apply around_has. Qed.

  (** * Interval arithmetic, which is exact on short fractions *)

  Definition outwards (a b : Q) : option span := Some (Span (round_down bits a) (round_up bits b)).

  Lemma outwards_encloses a b x : Q2R a <= x <= Q2R b -> encloses (outwards a b) x.
  Proof.
    pose proof (round_down_le bits a). pose proof (round_up_ge bits b).
    unfold outwards, encloses, within; cbn [low high]. lra.
  Qed.

  Definition span_sum (s t : span) := outwards (qadd (low s) (low t)) (qadd (high s) (high t)).

  Definition span_scaled (w : Q) (s : span) : span :=
    if Qle_bool 0 w then Span (qmul w (low s)) (qmul w (high s))
    else Span (qmul w (high s)) (qmul w (low s)).

  Lemma within_scaled w s x : within s x -> within (span_scaled w s) (Q2R w * x).
  Proof. unfold within, span_scaled. destruct Qle_bool eqn:E; cbn [low high]; to_reals; nra. Qed.

  Definition span_product (s t : span) :=
    let h := hull (span_scaled (low s) t) (span_scaled (high s) t) in outwards (low h) (high h).

  Lemma span_product_encloses s t x y : within s x -> within t y -> encloses (span_product s t) (x * y).
  Proof.
    intros S T. apply outwards_encloses.
    pose proof (within_hull _ (span_scaled (high s) t) _ (or_introl (within_scaled (low s) _ _ T))) as A.
    pose proof (within_hull (span_scaled (low s) t) _ _ (or_intror (within_scaled (high s) _ _ T))) as B.
    unfold within in *. clear T. destruct (Rle_dec 0 y); nra.
  Qed.

  Definition on_intervals (f : primitive) : I.type -> I.type :=
    match f with
    | PPower k => fun a => I.power_int precision a k
    | PAbs => I.abs | PSqrt => I.sqrt precision | PExp => I.exp precision | PLn => I.ln precision
    | PSin => I.sin precision | PCos => I.cos precision | PTan => I.tan precision
    | PAtan => I.atan precision
    end.

  Definition span_call (f : primitive) (s : span) := span_of (on_intervals f (interval_of s)).

  Lemma span_call_encloses f s x : within s x -> encloses (span_call f s) (primitive_value f x).
  Proof.
    intros H%interval_of_has. apply span_of_encloses. revert H. destruct f; cbn [on_intervals primitive_value].
    - apply J.power_int_correct.
    - apply J.abs_correct.
    - apply J.sqrt_correct.
    - apply J.exp_correct.
    - apply J.ln_correct.
    - apply J.sin_correct.
    - apply J.cos_correct.
    - apply J.tan_correct.
    - apply J.atan_correct.
  Qed.

  Definition positive_root (s p : span) : option span :=
    span_of (I.exp precision (I.mul precision (interval_of p) (I.ln precision (interval_of s)))).

  Lemma positive_root_encloses s p x y : within s x -> within p y -> encloses (positive_root s p) (Rpower x y).
  Proof.
    intros S P. apply span_of_encloses, J.exp_correct, J.mul_correct; [|apply J.ln_correct];
      now apply interval_of_has.
  Qed.

  (** Where the base reaches 0, the power lies between 0 and its value at the upper end. *)
  Definition span_root (s p : span) : option span :=
    if negb (Qle_bool (low s) 0) then positive_root s p
    else if Qle_bool (high s) 0 then Some (Span 0 0)
    else if Qle_bool 0 (low p)
      then option_map (fun top => Span 0 (high top)) (positive_root (Span (high s) (high s)) p)
    else None.

  Lemma span_root_encloses s p x y : within s x -> within p y -> encloses (span_root s p) (power x y).
  Proof.
    intros S P. unfold span_root, power. destruct (Qle_bool (low s) 0) eqn:L; cbn [negb].
    2: { destruct Rlt_dec; [now apply positive_root_encloses|]. unfold within in S. to_reals. lra. }
    destruct (Qle_bool (high s) 0) eqn:H.
    { unfold encloses, within in *; cbn [low high]. to_reals. destruct Rlt_dec; lra. }
    destruct (Qle_bool 0 (low p)) eqn:E; [|exact Logic.I].
    assert (T : within (Span (high s) (high s)) (Q2R (high s))) by (split; apply Rle_refl).
    apply (positive_root_encloses _ _ _ _) with (2 := P) in T. destruct positive_root; [|exact Logic.I].
    unfold option_map, encloses, within in *; cbn [low high]. to_reals.
    assert (Pos : forall x, 0 < Rpower x y) by (intros; apply exp_pos).
    pose proof (Pos x). pose proof (Pos (Q2R (high s))). destruct Rlt_dec; [|lra].
    assert (Rpower x y <= Rpower (Q2R (high s)) y) by (apply Rle_Rpower_l; lra). lra.
  Qed.

  Fixpoint span_horner (p : list Q) (s : option span) : option span :=
    match p with
    | [] => Some (Span 0 0)
    | c :: rest => both span_sum (Some (Span c c)) (both span_product s (span_horner rest s))
    end.

  Fixpoint enclosure (box : list span) (p : program) : option span :=
    match p with
    | PVar i => nth_error box i
    | PNum q => Some (Span q q)
    | PPi => span_of (I.pi precision)
    | PAdd a b => both span_sum (enclosure box a) (enclosure box b)
    | PMul a b => both span_product (enclosure box a) (enclosure box b)
    | PMax a b => both (fun s t => Some (Span (qmax (low s) (low t)) (qmax (high s) (high t))))
                    (enclosure box a) (enclosure box b)
    | PRoot a b => both span_root (enclosure box a) (enclosure box b)
    | PCall f a => match enclosure box a with Some s => span_call f s | None => None end
    | PPolynomial c a => span_horner c (enclosure box a)
    end.

  Lemma both_encloses f a b x y z : encloses a x -> encloses b y ->
    (forall s t, within s x -> within t y -> encloses (f s t) z) -> encloses (both f a b) z.
  Proof. destruct a, b; simpl; auto. Qed.

  Lemma span_sum_encloses s t x y : within s x -> within t y -> encloses (span_sum s t) (x + y).
  Proof. unfold within. intros S T. apply outwards_encloses. to_reals. lra. Qed.

  Lemma point_encloses q : encloses (Some (Span q q)) (Q2R q).
  Proof. split; apply Rle_refl. Qed.

  Theorem enclosure_encloses box xs p : Forall2 within box xs -> encloses (enclosure box p) (result xs p).
  Proof.
    intros Box. induction p as [i|q| |a A b B|a A b B|a A b B|a A b B|f a A|c a A]; cbn [enclosure result].
    - revert i. induction Box; intros [|i]; simpl; auto.
    - apply point_encloses.
    - apply span_of_encloses, I.pi_correct.
    - apply (both_encloses _ _ _ _ _ _ A B). intros s t. apply span_sum_encloses.
    - apply (both_encloses _ _ _ _ _ _ A B). intros s t. apply span_product_encloses.
    - apply (both_encloses _ _ _ _ _ _ A B). clear. unfold encloses, within; cbn [low high].
      intros s t. to_reals. by_cases; lra.
    - apply (both_encloses _ _ _ _ _ _ A B). intros s t. apply span_root_encloses.
    - destruct (enclosure box a); [now apply span_call_encloses|exact Logic.I].
    - induction c as [|q c IH]; cbn [span_horner horner]; [rewrite <- (Q2R_whole 0); apply point_encloses|].
      eapply both_encloses; [apply point_encloses| |intros s t; apply span_sum_encloses].
      apply (both_encloses _ _ _ _ _ _ A IH). intros s t. apply span_product_encloses.
  Qed.

  (** * Halving a box *)

  Fixpoint narrowed (half : span -> span) (axis : nat) (box : list span) : list span :=
    match box, axis with
    | [], _ => []
    | s :: rest, O => half s :: rest
    | s :: rest, S i => s :: narrowed half i rest
    end.

  Lemma narrowed_covers box xs : Forall2 within box xs -> forall axis,
    Forall2 within (narrowed lower_half axis box) xs \/ Forall2 within (narrowed upper_half axis box) xs.
  Proof.
    induction 1 as [|s x box xs S _B IH]; intros [|i]; cbn [narrowed]; auto.
    - destruct (within_halves _ _ S); auto.
    - destruct (IH i); auto.
  Qed.

  Definition meets (goal : span) (found : option span) : bool :=
    match found with Some s => subset s goal | None => false end.

  (** Halve along the axes in turn until the goal is met, or the budget of halvings is spent. *)
  Fixpoint halved (depth : nat) (p : program) (goal : span) (axes : list nat) (budget : N)
      (box : list span) : option span * N :=
    let whole := enclosure box p in
    match depth, axes with
    | S d, axis :: others =>
        if meets goal whole || N.eqb budget 0 then (whole, budget) else
        let a := halved d p goal (others ++ [axis]) (N.pred budget) (narrowed lower_half axis box) in
        let b := halved d p goal (others ++ [axis]) (snd a) (narrowed upper_half axis box) in
        (both (fun s t => Some (hull s t)) (fst a) (fst b), snd b)
    | _, _ => (whole, budget)
    end.

  Theorem halved_encloses p goal xs depth : forall axes budget box,
    Forall2 within box xs -> encloses (fst (halved depth p goal axes budget box)) (result xs p).
  Proof.
    induction depth as [|d IH]; intros [|axis others] budget box B; cbn [halved];
      [exact (enclosure_encloses _ _ _ B)..|].
    destruct orb; [exact (enclosure_encloses _ _ _ B)|].
    cbn [fst]. set (a := halved d _ _ _ _ (narrowed lower_half axis box)).
    set (b := halved d _ _ _ (snd a) _).
    assert (E : encloses (fst a) (result xs p) \/ encloses (fst b) (result xs p)).
    { destruct (narrowed_covers _ _ B axis); [left|right]; now apply IH. }
    destruct (fst a), (fst b); try exact Logic.I. now apply within_hull.
  Qed.

  (** * Taylor models of a function of one variable *)

  Variable degree : nat.

  Section OnOneInterval.
    Variable Y : I.type.
    Let u := (precision, degree).

    Definition on_models (f : primitive) : Taylor.T -> Taylor.T :=
      match f with
      | PPower 1 => fun a => a | PPower (-1) => Taylor.inv u Y | PPower k => Taylor.power_int k u Y
      | PAbs => Taylor.abs u Y | PSqrt => Taylor.sqrt u Y | PExp => Taylor.exp u Y
      | PLn => Taylor.ln u Y | PSin => Taylor.sin u Y | PCos => Taylor.cos u Y
      | PTan => Taylor.tan u Y | PAtan => Taylor.atan u Y
      end.

    Definition model_number (q : Q) := Taylor.const (around q).

    Definition model_horner (p : list Q) (a : Taylor.T) : Taylor.T :=
      fold_right (fun c rest => Taylor.add u Y (model_number c) (Taylor.mul u Y a rest)) (model_number 0) p.

    Definition model_max (a b : Taylor.T) : Taylor.T :=
      let gap := Taylor.abs u Y (Taylor.add u Y a (Taylor.mul u Y (model_number (-1)) b)) in
      Taylor.mul u Y (model_number (1 # 2)) (Taylor.add u Y (Taylor.add u Y a b) gap).

    Fixpoint model (p : program) : Taylor.T :=
      match p with
      | PVar O => Taylor.var
      | PVar _ => Taylor.dummy
      | PNum q => model_number q
      | PPi => Taylor.const (I.pi precision)
      | PAdd a b => Taylor.add u Y (model a) (model b)
      | PMul a b => Taylor.mul u Y (model a) (model b)
      | PMax a b => model_max (model a) (model b)
      | PRoot a b => Taylor.exp u Y (Taylor.mul u Y (model b) (Taylor.ln u Y (model a)))
      | PCall f a => on_models f (model a)
      | PPolynomial c a => model_horner c (model a)
      end.

    Variable x : R.

    (** Interval's functions are partial. A model may follow one that has no value at x. *)
    Definition follows (m : Taylor.T) (y : R) : Prop :=
      exists g, Taylor.approximates Y m g /\ (g x = Xnan \/ g x = Xreal y).

    Lemma constant_follows a y : has a y -> follows (Taylor.const a) y.
    Proof. intros H. eexists. split; [apply Taylor.const_correct, H|now right]. Qed.

    Lemma number_follows q : follows (model_number q) (Q2R q).
    Proof. apply constant_follows, around_has. Qed.

    Lemma add_follows a b y z : follows a y -> follows b z -> follows (Taylor.add u Y a b) (y + z).
    Proof.
      intros (f & A & Ey) (g & B & Ez). eexists. split; [apply Taylor.add_correct; eassumption|].
      cbv beta. destruct Ey as [-> | ->], Ez as [-> | ->]; auto.
    Qed.

    Lemma mul_follows a b y z : follows a y -> follows b z -> follows (Taylor.mul u Y a b) (y * z).
    Proof.
      intros (f & A & Ey) (g & B & Ez). eexists. split; [apply Taylor.mul_correct; eassumption|].
      cbv beta. destruct Ey as [-> | ->], Ez as [-> | ->]; auto.
    Qed.

    Lemma call_follows f a y : follows a y -> follows (on_models f a) (primitive_value f y).
    Proof.
      intros (g & A & E).
      assert (P : forall k, follows (Taylor.power_int k u Y a) (powerRZ y k)).
      { intros k. eexists. split; [apply Taylor.power_int_correct, A|]. cbv beta.
        destruct E as [-> | ->]; [now left|]. destruct k; simpl; try destruct Xreal.is_zero; auto. }
      destruct f as [[|[p|p|]|[p|p|]]| | | | | | | |]; try apply P; clear P;
        cbn [on_models primitive_value]; to_reals; [now exists g|..];
        (eexists; split;
         [first [apply Taylor.inv_correct, A|apply Taylor.abs_correct, A|apply Taylor.sqrt_correct, A
                |apply Taylor.exp_correct, A|apply Taylor.ln_correct, A|apply Taylor.sin_correct, A
                |apply Taylor.cos_correct, A|apply Taylor.tan_correct, A|apply Taylor.atan_correct, A]|]);
        cbv beta; destruct E as [-> | ->]; auto; simpl; unfold Xinv', Xln', Xtan';
        try destruct Xreal.is_zero; try destruct is_positive; auto.
    Qed.

    Lemma model_follows p : follows (model p) (result [x] p).
    Proof.
      induction p as [[|i]|q| |a A b B|a A b B|a A b B|a A b B|f a A|c a A]; cbn [model result].
      - exists Xreal. split; [apply Taylor.var_correct|now right].
      - exists (fun _ => Xnan). split; [apply Taylor.dummy_correct|now left].
      - apply number_follows.
      - apply constant_follows, I.pi_correct.
      - now apply add_follows.
      - now apply mul_follows.
      - set (y := result [x] a) in *. set (z := result [x] b) in *.
        replace (Rmax y z) with (Q2R (1 # 2) * (y + z + Rabs (y + Q2R (-1) * z)))
          by (to_reals; clear; by_cases; lra).
        apply mul_follows, add_follows, (call_follows PAbs); auto using number_follows, add_follows, mul_follows.
      - destruct A as (f & A & Ey), B as (g & B & Ez). eexists. split.
        + apply Taylor.exp_correct, Taylor.mul_correct, Taylor.ln_correct; eassumption.
        + cbv beta. destruct Ey as [-> | ->], Ez as [-> | ->]; auto. simpl. unfold Xln', power.
          destruct (is_positive_spec (result [x] a)); [right|now left]. now destruct Rlt_dec.
      - now apply call_follows.
      - induction c as [|q c IH]; cbn [model_horner fold_right horner].
        + rewrite <- (Q2R_whole 0). apply number_follows.
        + apply add_follows; [apply number_follows|now apply mul_follows].
    Qed.
  End OnOneInterval.

  Definition model_enclosure (s : span) (p : program) : option span :=
    let Y := interval_of s in span_of (Taylor.eval (precision, degree) (model Y p) Y Y).

  Lemma model_encloses s p x : within s x -> encloses (model_enclosure s p) (result [x] p).
  Proof.
    intros S%interval_of_has. apply span_of_encloses.
    destruct (model_follows (interval_of s) x p) as (g & A & E).
    pose proof (@Taylor.eval_correct (precision, degree) _ _ _ A _ _ S) as H. cbn [Xbind] in H.
    destruct E as [E|E]; rewrite E in H; [|exact H]. now destruct (I.convert (Taylor.eval _ _ _ _)).
  Qed.

  (** Whether the function stays within [goal] on [s]. It gives up at the first piece that fails. *)
  Fixpoint small (depth : nat) (p : program) (goal s : span) : bool :=
    match depth with
    | O => false
    | S d =>
        if meets goal (model_enclosure s p) then true
        else if meets goal (enclosure [s] p) then true
        else if small d p goal (lower_half s) then small d p goal (upper_half s) else false
    end.

  Theorem small_within p goal x depth : forall s,
    small depth p goal s = true -> within s x -> within goal (result [x] p).
  Proof.
    assert (M : forall o y, meets goal o = true -> encloses o y -> within goal y).
    { intros [s|] y; [apply within_subset|discriminate]. }
    induction depth as [|d IH]; intros s; cbn [small]; [discriminate|]. intros H S.
    destruct (meets goal (model_enclosure s p)) eqn:A; [now apply (M _ _ A), model_encloses|].
    destruct (meets goal (enclosure [s] p)) eqn:B; [apply (M _ _ B), enclosure_encloses; auto|].
    destruct (small d p goal (lower_half s)) eqn:L; [|discriminate].
    destruct (within_halves _ _ S); eauto.
  Qed.
End AtOnePrecision.
