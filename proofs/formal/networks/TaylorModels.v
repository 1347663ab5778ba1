(** Tighter bounds on programs, by Taylor models and by halving: [small] for a function of one
    variable that must stay near 0, and [halved] for a range. *)

From Interval Require Import Xreal Basic Interval Taylor_model.
From Coq Require Import QArith Qround Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Fractions Calculus ErrorFunction Expressions AlgebraSound.
From Lemmaformer Require Import Programs Enclosures.
Import ListNotations.
Open Scope R_scope.

Module Taylor := TM I.

Section AtOnePrecision.
  Variables (bits : positive) (degree : nat).
  Let precision := F.PtoP bits.

  (** * Taylor models of a function of one variable *)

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

    Definition model_number (q : Q) := Taylor.const (around bits q).

    Definition model_horner (p : list Q) (a : Taylor.T) : Taylor.T :=
      fold_right (fun c rest =>
        Taylor.add u Y (model_number c) (Taylor.mul u Y a rest)) (model_number 0) p.

    Definition model_max (a b : Taylor.T) : Taylor.T :=
      let gap := Taylor.abs u Y (Taylor.add u Y a (Taylor.mul u Y (model_number (-1)) b)) in
      Taylor.mul u Y (model_number (1 # 2)) (Taylor.add u Y (Taylor.add u Y a b) gap).

    Definition model_range (a : Taylor.T) : option span := span_of (Taylor.eval u a Y Y).

    Definition model_within (s : option span) : Taylor.T :=
      match s with Some s => Taylor.const (interval_of bits s) | None => Taylor.dummy end.

    (** A short fraction near the middle. *)
    Definition short_centre (s : span) : Q :=
      let scale := (4 * 2 ^ Z.log2 (Qceiling (/ (high s - low s + (1 # 2 ^ bits)))))%Z in
      Qred (Qfloor ((low s + high s) * (scale # 2) + (1 # 2)) # Z.to_pos scale).

    (** The three terms of [area_near]. The first and the last are only enclosed. *)
    Definition model_area (a : Taylor.T) : Taylor.T :=
      match model_range a with
      | Some s =>
          let c := short_centre s in let p := local_polynomial (S degree) c in
          let rest := PMul (PMul (p_bell (PVar 0))
            (PPolynomial (defect c p) (p_shift (- c) (PVar 0))))
                        (p_shift (- c) (PVar 1)) in
          let bell := on_models PExp (Taylor.mul u Y (model_number (-1)) (Taylor.mul u Y a a)) in
          Taylor.add u Y (model_within
            (enclosure bits [hull s (Span c c); s] (PAdd (PArea (PNum c)) rest)))
            (Taylor.mul u Y bell (model_horner p (Taylor.add u Y a (model_number (- c)))))
      | None => Taylor.dummy
      end.

    Definition model_squeezed (w : Q) (a b : Taylor.T) : Taylor.T :=
      let t := model_range b in
      if is_idle w (model_range a) t then a else model_within (cut_span w t).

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
      | PArea a => model_area (model a)
      | PSqueezed w a b => model_squeezed w (model a) (model b)
      end.

    Variable x : R.
    Hypothesis Inside : has Y x.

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
         [first [apply Taylor.inv_correct, A|apply Taylor.abs_correct, A
            |apply Taylor.sqrt_correct, A
                |apply Taylor.exp_correct, A|apply Taylor.ln_correct, A|apply Taylor.sin_correct, A
                |apply Taylor.cos_correct, A|apply Taylor.tan_correct,
                  A|apply Taylor.atan_correct, A]|]);
        cbv beta; destruct E as [-> | ->]; auto; simpl; unfold Xinv', Xln', Xtan';
        try destruct Xreal.is_zero; try destruct is_positive; auto.
    Qed.

    Lemma horner_follows c a y : follows a y -> follows (model_horner c a) (horner c y).
    Proof.
      intros A. induction c as [|q c IH]; cbn [model_horner fold_right horner].
      - rewrite <- (Q2R_whole 0). apply number_follows.
      - apply add_follows; [apply number_follows|now apply mul_follows].
    Qed.

    Lemma range_encloses a y : follows a y -> encloses (model_range a) y.
    Proof.
      intros (g & A & E). apply span_of_encloses.
      pose proof (@Taylor.eval_correct u _ _ _ A _ _ Inside) as H. cbn [Xbind] in H.
      destruct E as [E|E]; rewrite E in H; [|exact H].
      now destruct (I.convert (Taylor.eval _ _ _ _)).
    Qed.

    Lemma within_follows s y : encloses s y -> follows (model_within s) y.
    Proof.
      destruct s; intros H; [now apply constant_follows, interval_of_has|].
      exists (fun _ => Xnan). split; [apply Taylor.dummy_correct|now left].
    Qed.

    Lemma area_follows a y : follows a y -> follows (model_area a) (area y).
    Proof.
      intros A. pose proof (range_encloses _ _ A) as R. unfold model_area.
      destruct model_range as [s|]; [|now apply (within_follows None)].
      set (c := short_centre s). clearbody c. destruct (area_near (S degree) c y) as (t & T & ->).
      cbv zeta. set (p := local_polynomial _ c). set (rest := PAdd _ _).
      replace (_ + _ + _) with (result [t;
        y] rest + exp (Q2R (-1) * (y * y)) * horner p (y + Q2R (- c))).
      - apply add_follows; [apply within_follows, enclosure_encloses|].
        + constructor; [|now constructor]. revert R T. unfold encloses, within, hull, is_between.
          cbn [low high]. to_reals. by_cases; lra.
        + apply mul_follows; [apply (call_follows PExp)|apply horner_follows];
            auto using number_follows, add_follows, mul_follows.
      - unfold rest. cbn [result p_shift]. rewrite p_bell_result. cbn [result nth]. to_reals.
        rewrite !(Rplus_comm (- Q2R c)). replace (-1 * (y * y)) with (- y ^ 2) by ring.
        unfold bell, Rminus. ring.
    Qed.

    Lemma model_follows p : follows (model p) (result [x] p).
    Proof.
      induction p as [[|i]|q| |a A b B|a A b B|a A b B|a A b B|f a A|c a A|a A|w a A b B];
        cbn [model result].
      - exists Xreal. split; [apply Taylor.var_correct|now right].
      - now apply (within_follows None).
      - apply number_follows.
      - apply constant_follows, I.pi_correct.
      - now apply add_follows.
      - now apply mul_follows.
      - set (y := result [x] a) in *. set (z := result [x] b) in *.
        replace (Rmax y z) with (Q2R (1 # 2) * (y + z + Rabs (y + Q2R (-1) * z)))
          by (to_reals; clear; by_cases; lra).
        apply mul_follows, add_follows, (call_follows PAbs);
          auto using number_follows, add_follows, mul_follows.
      - destruct A as (f & A & Ey), B as (g & B & Ez). eexists. split.
        + apply Taylor.exp_correct, Taylor.mul_correct, Taylor.ln_correct; eassumption.
        + cbv beta. destruct Ey as [-> | ->], Ez as [-> | ->]; auto. simpl. unfold Xln', power.
          destruct (is_positive_spec (result [x] a)); [right|now left]. now destruct Rlt_dec.
      - now apply call_follows.
      - now apply horner_follows.
      - now apply area_follows.
      - pose proof (range_encloses _ _ B) as R. unfold model_squeezed. destruct is_idle eqn:E.
        + now rewrite (is_idle_value _ _ _ _ _ E (range_encloses _ _ A) R).
        + now apply within_follows, cut_span_encloses.
    Qed.
  End OnOneInterval.

  Definition model_enclosure (s : span) (p : program) : option span :=
    let Y := interval_of bits s in model_range Y (model Y p).

  Lemma model_encloses s p x : within s x -> encloses (model_enclosure s p) (result [x] p).
  Proof. intros S%(interval_of_has bits). now apply (range_encloses _ x), model_follows. Qed.

  (** Whether the function stays within [goal] on [s]. It gives up at the first piece that fails. *)
  Fixpoint small (depth : nat) (p : program) (goal s : span) : bool :=
    match depth with
    | O => false
    | S d =>
        if meets goal (model_enclosure s p) then true
        else if meets goal (enclosure bits [s] p) then true
        else if small d p goal (lower_half s) then small d p goal (upper_half s) else false
    end.

  Theorem small_within p goal x depth : forall s,
    small depth p goal s = true -> within s x -> within goal (result [x] p).
  Proof.
    induction depth as [|d IH]; intros s; cbn [small]; [discriminate|]. intros H S.
    destruct (meets goal (model_enclosure s p)) eqn:A;
      [now apply (meets_within _ _ _ A), model_encloses|].
    destruct (meets goal (enclosure bits [s] p)) eqn:B;
      [apply (meets_within _ _ _ B), enclosure_encloses; auto|].
    destruct (small d p goal (lower_half s)) eqn:L; [|discriminate].
    destruct (within_halves _ _ S); eauto.
  Qed.

  (** * Halving a box *)

  Fixpoint narrowed (half : span -> span) (axis : nat) (box : list span) : list span :=
    match box, axis with
    | [], _ => []
    | s :: rest, O => half s :: rest
    | s :: rest, S i => s :: narrowed half i rest
    end.

  Lemma narrowed_covers box xs : Forall2 within box xs -> forall axis,
    Forall2 within (narrowed lower_half axis box) xs \/
      Forall2 within (narrowed upper_half axis box) xs.
  Proof.
    induction 1 as [|s x box xs S _B IH]; intros [|i]; cbn [narrowed]; auto.
    - destruct (within_halves _ _ S); auto.
    - destruct (IH i); auto.
  Qed.

  (** For one variable, a Taylor model may do better than intervals. *)
  Definition best_enclosure (goal : span) (box : list span) (p : program) : option span :=
    let plain := enclosure bits box p in
    match box with
    | [s] =>
        if meets goal plain then plain else
        match plain, model_enclosure s p with
        | Some a, Some b => Some (meet a b) | Some a, None => Some a | None, found => found
        end
    | _ => plain
    end.

  Lemma best_encloses goal box xs p :
    Forall2 within box xs -> encloses (best_enclosure goal box p) (result xs p).
  Proof.
    intros B. pose proof (enclosure_encloses bits _ _ p B) as Plain.
    destruct B as [|s x box xs S [|]]; try exact Plain. cbn [best_enclosure].
    destruct meets; [exact Plain|]. apply (model_encloses _ p) in S.
    destruct enclosure; [|exact S]. destruct model_enclosure; [now apply within_meet|exact Plain].
  Qed.

  (** Halve along the axes in turn until the goal is met, or the budget of halvings is spent. *)
  Fixpoint halved (depth : nat) (p : program) (goal : span) (axes : list nat) (budget : N)
      (box : list span) : option span * N :=
    let whole := best_enclosure goal box p in
    match depth, axes with
    | S d, axis :: others =>
        if meets goal whole || N.eqb budget 0 then (whole, budget) else
        let a := halved d p goal (others ++ [axis]) (N.pred budget)
          (narrowed lower_half axis box) in
        let b := halved d p goal (others ++ [axis]) (snd a) (narrowed upper_half axis box) in
        (both (fun s t => Some (hull s t)) (fst a) (fst b), snd b)
    | _, _ => (whole, budget)
    end.

  Theorem halved_encloses p goal xs depth : forall axes budget box,
    Forall2 within box xs -> encloses (fst (halved depth p goal axes budget box)) (result xs p).
  Proof.
    induction depth as [|d IH]; intros [|axis others] budget box B; cbn [halved];
      [exact (best_encloses _ _ _ _ B)..|].
    destruct orb; [exact (best_encloses _ _ _ _ B)|].
    cbn [fst]. set (a := halved d _ _ _ _ (narrowed lower_half axis box)).
    set (b := halved d _ _ _ (snd a) _).
    assert (E : encloses (fst a) (result xs p) \/ encloses (fst b) (result xs p)).
    { destruct (narrowed_covers _ _ B axis); [left|right]; now apply IH. }
    destruct (fst a), (fst b); try exact Logic.I. now apply within_hull.
  Qed.
End AtOnePrecision.
